#pragma once

#include "kube/client/watch.h"
#include "placement/schedule/engine.h"

namespace rayberth {

// The watches that tell an engine of every node, pod and RayCluster.
class Feeds {
 public:
  // Both must outlive it.
  Feeds(ApiClient& client, Engine& engine);

  std::vector<Watch*> watches() { return {&nodes_, &pods_, &ray_clusters_}; }

  // Why the engine's view cannot be relied on; empty when it can.
  std::string problem() const;

 private:
  Watch nodes_;
  Watch pods_;
  Watch ray_clusters_;
};

// Gives the engine a Node, Pod or RayCluster, and ignores other kinds. Throws BadValue.
void put_object(Engine& engine, std::string_view kind, const Json& object);

}  // namespace rayberth
