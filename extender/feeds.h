#pragma once

#include "kube/client/watch.h"
#include "placement/schedule/facts.h"

namespace rayberth {

using FactSink = std::function<void(Fact)>;

// The watches that tell of every node, pod and RayCluster.
class Feeds {
 public:
  // `client` and `config` must outlive it.
  Feeds(ApiClient& client, const Config& config, const FactSink& sink);

  std::vector<Watch*> watches() { return {&nodes_, &pods_, &ray_clusters_}; }

  // Why what they have told cannot be relied on; empty when it can.
  std::string problem() const;

 private:
  Watch nodes_;
  Watch pods_;
  Watch ray_clusters_;
};

}  // namespace rayberth
