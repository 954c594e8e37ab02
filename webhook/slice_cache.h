#pragma once

#include "kube/client/informer.h"
#include "placement/cluster/device_pools.h"

namespace rayberth {

// What ResourceSlices say of each node's GPUs. It is empty where the cluster has none or we may not read
// them.
class SliceCache {
 public:
  // `gpu_resources` must outlive it.
  SliceCache(ApiClient& client, const Strings& gpu_resources);

  Informer& watch() { return watch_; }

  // The GPUs' model and memory as the extender sees them.
  NodeDevices on_node(const std::string& name) const;

 private:
  void put(const Json& object);

  DevicePools pools_;
  Informer watch_;
};

}  // namespace rayberth
