#pragma once

#include "placement/devices/gpus.h"
#include "placement/devices/use.h"

namespace rayberth {

// The class that serves each extended resource, on nodes whose device plugins do not list it.
using ServingClasses = std::map<std::string, SharedSelection, std::less<>>;

// The devices that one node has to itself, as they were when it was made.
class DeviceInventory {
 public:
  using Slices = std::vector<std::shared_ptr<const DeviceSlice>>;

  struct Device {
    const DeviceSlice* slice = nullptr;
    const SliceDevice* source = nullptr;
    std::vector<Taint> taints;                       // Its own, and those of rules.
    std::vector<std::pair<size_t, Milli>> counters;  // Places in counters(), and what it draws.
    std::string gpu_resource;                        // Empty if it is no GPU.
    bool counts = false;                             // As one of the node's GPUs.
  };

  // `slices` are all of the pools that have a device on the node.
  DeviceInventory(const Node& node, Slices slices, const std::vector<const DeviceTaintRule*>& rules,
                  std::shared_ptr<const ServingClasses> classes, const Strings& gpu_resources);

  const std::vector<Device>& devices() const { return devices_; }
  const std::vector<Milli>& counters() const { return counters_; }
  // The GPUs that no device plugin lists.
  const DeviceCounts& gpus() const { return gpus_; }
  NodeDevices common_gpu() const;
  // Whether it matters which of its GPUs a pod is given, or how much of one.
  bool has_unlike_gpus() const { return has_unlike_gpus_; }

  // The place of a device, or nothing if it is not one of these.
  std::optional<size_t> find(const AllocatedDevice& device) const;
  // For each device. It is valid until the next call.
  const std::vector<bool>& matches(const Selection& selection) const;
  // kube-scheduler goes by a device plugin's number, where there is one.
  bool is_listed(std::string_view resource) const { return has(listed_, resource); }
  // Null unless a container's request for it is met from these devices.
  SharedSelection class_serving(std::string_view resource) const;

 private:
  void add_device(const DeviceSlice& slice, const SliceDevice& source, std::map<std::string, size_t>& places);

  Slices slices_;
  std::shared_ptr<const ServingClasses> classes_;
  std::vector<Device> devices_;
  std::vector<Milli> counters_;
  DeviceCounts gpus_;
  Strings listed_;
  bool has_unlike_gpus_ = false;
  mutable std::map<uint64_t, std::vector<bool>> matches_;  // By Selection::id().
};

std::vector<Taint> taints_of(const DeviceSlice& slice, const SliceDevice& device,
                             const std::vector<const DeviceTaintRule*>& rules);

// What the option takes of each of the device's capacities. Nothing if the device is too small for it.
std::optional<std::vector<Milli>> share_of(const DeviceInventory::Device& device, const DeviceOption& option);

// Each sort of GPU that the use could be given there. Of a shared one, the memory is the share's.
std::vector<NodeDevices> gpus_within_reach(const DeviceUse& use, const DeviceInventory& inventory);

}  // namespace rayberth
