#pragma once

#include <unordered_map>

#include "kube/api/pod.h"
#include "kube/client/informer.h"
#include "placement/workload/settings.h"

namespace rayberth {

// The pods that have no node yet, Ray's or not.
class PendingPods {
 public:
  struct Listener {
    std::function<void(const Pod&)> on_taken;     // One that is not Ray's is created, and is ours to change.
    std::function<void(const PodRef&)> on_gated;  // One is seen with our scheduling gate.
  };

  // `settings` must outlive it.
  PendingPods(ApiClient& client, const PlacementSettings& settings, Listener listener);

  Informer& watch() { return watch_; }
  // How many a scheduler of ours has tried and found no node for.
  size_t refused() const { return refused_; }

 private:
  void put(const Json& object);
  // Says whether it was known.
  bool erase(const std::string& uid);

  const PlacementSettings* settings_;
  Listener listener_;
  std::unordered_map<std::string, bool> pods_;  // By UID, whether it is among the refused.
  size_t refused_ = 0;
  Informer watch_;
};

}  // namespace rayberth
