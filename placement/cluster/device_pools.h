#pragma once

#include <set>

#include "placement/devices/inventory.h"

namespace rayberth {

// The cluster's ResourceSlices, DeviceClasses and DeviceTaintRules.
class DevicePools {
 public:
  // What a selection finds in the whole cluster.
  struct Reach {
    SharedSelection selection;
    std::string gpu_resource;  // What the devices count under. Empty if they are not whole GPUs.
    int64_t least = 0;         // How many of those the slice with the fewest has.
    bool is_local = false;     // Some node has such a device to itself.
    bool is_remote =
        false;  // Several nodes can reach one, so that no node's inventory tells whether it is free.
    bool is_unsure = false;  // The selectors cannot be judged for some device.

    bool operator==(const Reach&) const = default;
  };

  // `gpu_resources` must outlive it.
  explicit DevicePools(const Strings& gpu_resources) : gpu_resources_(&gpu_resources) {}

  // A null one removes it. This says whether some Reach may have changed...
  bool put_slice(const std::string& name, const DeviceSlice* slice);
  // ...and these whether it is news.
  bool put_class(const std::string& name, const DeviceClass* device_class);
  bool put_rule(const std::string& name, const DeviceTaintRule* rule);

  const std::map<std::string, std::shared_ptr<const DeviceSlice>>& slices() const { return slices_; }
  const std::map<std::string, DeviceClass>& classes() const { return classes_; }
  const std::map<std::string, DeviceTaintRule>& rules() const { return rules_; }
  const ServingClasses& serving_classes() const { return *serving_; }
  // The same for a slice and for a device that is allocated from it.
  static std::string pool_key(const auto& part) { return part.driver + '/' + part.pool; }
  // Those of its newest generation.
  DeviceInventory::Slices slices_of(const std::string& pool) const;

  // Null for a node that has no device.
  std::shared_ptr<const DeviceInventory> inventory_of(const Node& node) const;
  // Nothing where the class is not known, or no slice is.
  std::optional<Reach> reach_of(const DeviceOption& option) const;

  // What the GPUs count under that a class serves by this name, if that is not itself a GPU resource.
  std::string gpu_behind(const std::string& resource) const;

  struct Place {
    std::string node_name;     // Empty for a device that is not known, or no node's own.
    std::string gpu_resource;  // Empty unless it is a whole GPU that counts.
    bool is_part = false;      // It is a share of a card, or cut from one on demand.
  };
  Place place_of(const AllocatedDevice& device) const;

 private:
  using Index = std::map<std::string, std::set<std::string>>;

  struct Census {
    SharedSelection selection;
    std::map<std::pair<std::string, int64_t>, int64_t>
        gpus;           // Slices, by the resource and the number that they have.
    int64_t local = 0;  // These three count devices.
    int64_t remote = 0;
    int64_t unsure = 0;

    Reach reach() const;
  };

  const Census& census_of(const Strings& selectors) const;
  void count(const DeviceSlice& slice, int64_t times, Census& census) const;
  void index(const std::string& name, const DeviceSlice& slice, bool adds);
  std::vector<const DeviceTaintRule*> all_rules() const;

  const Strings* gpu_resources_;
  std::map<std::string, std::shared_ptr<const DeviceSlice>> slices_;
  std::map<std::string, DeviceClass> classes_;
  std::map<std::string, DeviceTaintRule> rules_;
  std::shared_ptr<const ServingClasses> serving_ = std::make_shared<ServingClasses>();
  Index by_node_;  // These two have the names of slices.
  Index by_pool_;
  LabelPool attributes_;
  mutable std::map<Strings, Census> censuses_;  // By selectors.
  mutable uint64_t last_selection_ = 0;
};

}  // namespace rayberth
