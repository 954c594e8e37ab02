#pragma once

#include <list>

#include "kube/client/watch.h"
#include "placement/schedule/facts.h"

namespace rayberth {

using FactSink = std::function<void(Fact)>;

// The watches that tell of every node, pod, device and RayCluster, and of the limits and budgets that the
// queue heeds.
class Feeds {
 public:
  // `client` and `config` must outlive it.
  Feeds(ApiClient& client, const Config& config, const FactSink& sink);

  std::vector<Watch*> watches();
  // Those without which no pod can be placed.
  std::vector<Watch*> essential_watches() { return {&nodes_, &pods_, &ray_clusters_}; }

  // Why what they have told cannot be relied on; empty when it can.
  std::string problem() const;

 private:
  Watch nodes_;
  Watch pods_;
  Watch ray_clusters_;
  Watch ray_jobs_;
  Watch budgets_;
  std::list<Watch> devices_;
  Watch interruptions_;  // Events are dear to watch, so this one runs only once Karpenter has shown itself.
  bool watches_interruptions_ = false;
};

}  // namespace rayberth
