#pragma once

#include <set>

#include "kube/api/devices.h"
#include "kube/api/node.h"
#include "placement/workload/amounts.h"

namespace rayberth {

// The devices that ResourceSlices offer, as resources of their nodes.
//
// Devices of one driver and type are of one kind, such as `gpu.nvidia.com/gpu`. That is also their resource,
// unless a DeviceClass gives them an extended resource's name. Then they count under that name, like a device
// plugin's, and again under `claims.KIND`, which only claims ask for and which so keeps those off a plugin's
// nodes.
class DevicePools {
 public:
  // `gpu_resources` must outlive it.
  explicit DevicePools(const Strings& gpu_resources) : gpu_resources_(&gpu_resources) {}

  // A null slice or class removes it. Each says whether requests may now count differently.
  bool put_slice(const std::string& name, const DeviceSlice* slice);
  bool put_class(const std::string& name, const DeviceClass* device_class);

  const std::map<std::string, DeviceSlice>& slices() const { return slices_; }
  const std::map<std::string, DeviceClass>& classes() const { return classes_; }
  // The same for a slice and for a device that is allocated from it.
  static std::string pool_key(const auto& part) { return part.driver + '/' + part.pool; }
  // Each gives those of a pool's newest generation.
  std::vector<const DeviceSlice*> slices_on(const std::string& node) const {
    return newest_of(by_node_, node);
  }
  std::vector<const DeviceSlice*> slices_of(const std::string& pool) const {
    return newest_of(by_pool_, pool);
  }

  // `taken` are the allocated devices of the node's pools. A card of which a part or a share is among them is
  // left out.
  NodeDevices on_node(const std::string& node_name, const std::vector<const AllocatedDevice*>& taken) const;

  struct Count {
    Amounts amounts;
    bool is_known = true;    // If not, the request may need any node to itself.
    bool is_choosy = false;  // So many free devices may not be what it needs.
  };
  Count count(const DeviceRequest& request) const;

  struct Holding {
    std::string node_name;
    Amounts amounts;
  };
  Holding holding(const std::vector<AllocatedDevice>& devices) const;

  // Turns the other extended resources that stand for devices into the one that they count under.
  bool is_alias(const std::string& resource) const;
  void resolve_aliases(Amounts& request) const;
  // Whether some node has this resource from a slice.
  bool supplies(const std::string& resource) const;

 private:
  using Index = std::map<std::string, std::set<std::string>>;

  bool is_gpu_driver(const std::string& driver) const;
  std::string kind_of(const std::string& driver, const std::string& type) const;
  // Empty for a device that is not counted.
  std::string kind_of(const DeviceSlice& slice, const SliceDevice& device) const;
  DeviceFilter filter_of(const std::string& class_name) const;
  Amounts amounts_of(const std::string& kind, int64_t count) const;
  std::vector<const DeviceSlice*> newest_of(const Index& index, const std::string& key) const;
  std::pair<const DeviceSlice*, const SliceDevice*> find(const AllocatedDevice& device) const;
  void index(const std::string& name, const DeviceSlice& slice, int64_t times);
  std::map<std::string, int64_t> least_sizes() const;

  const Strings* gpu_resources_;
  std::map<std::string, DeviceSlice> slices_;
  std::map<std::string, DeviceClass> classes_;
  Index by_node_;
  Index by_pool_;
  // For each kind, how many slices have so many devices. One that is no node's own has 0.
  std::map<std::string, std::map<int64_t, int64_t>> sizes_;
  StringMap names_;    // Extended resources, by kind.
  StringMap aliases_;  // Kinds, by further extended resources.
};

}  // namespace rayberth
