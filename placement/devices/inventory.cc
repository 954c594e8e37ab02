#include "placement/devices/inventory.h"

#include "labels/annotations.h"

namespace rayberth {

std::vector<Taint> taints_of(const DeviceSlice& slice, const SliceDevice& device,
                             const std::vector<const DeviceTaintRule*>& rules) {
  const auto covers = [](const std::string& named, const std::string& name) {
    return named.empty() || named == name;
  };
  std::vector<Taint> taints = device.taints;
  for (const DeviceTaintRule* rule : rules) {
    if (rule->taint && covers(rule->driver, slice.driver) && covers(rule->pool, slice.pool) &&
        covers(rule->device, device.name))
      taints.push_back(*rule->taint);
  }
  return taints;
}

DeviceInventory::DeviceInventory(const Node& node, Slices slices,
                                 const std::vector<const DeviceTaintRule*>& rules,
                                 std::shared_ptr<const ServingClasses> classes, const Strings& gpu_resources)
    : slices_(std::move(slices)), classes_(std::move(classes)) {
  std::map<std::string, size_t> places;
  for (const auto& slice : slices_) {
    for (const auto& [name, amount] : slice->counters) {
      places[fmt::format("{}/{}/{}", slice->driver, slice->pool, name)] = counters_.size();
      counters_.push_back(amount);
    }
  }
  for (const auto& slice : slices_) {
    for (const SliceDevice& source : slice->devices) {
      if (source.node_name == node.name) add_device(*slice, source, places);
    }
  }
  for (const auto& [name, amount] : node.allocatable) {
    if (amount > 0 && name.contains('/')) listed_.push_back(name);
  }
  std::optional<NodeDevices> first;
  for (Device& device : devices_) {
    const std::string& driver = device.slice->driver;
    device.taints = taints_of(*device.slice, *device.source, rules);
    device.gpu_resource = gpu_resource_of(driver, *device.source, gpu_resources);
    if (device.gpu_resource.empty()) continue;
    const NodeDevices gpu = describe_gpu(driver, *device.source);
    has_unlike_gpus_ |= device.source->is_shareable || gpu != first.value_or(gpu);
    first = first.value_or(gpu);
    device.counts = device.taints.empty() && !is_cut_on_demand(driver, *device.source);
    // A device plugin and a driver of one maker describe the same cards.
    const auto lists_it = [&](const std::string& name) {
      return name.starts_with(vendor_of(driver)) && matches_any(gpu_resources, name);
    };
    if (device.counts && std::ranges::none_of(listed_, lists_it)) ++gpus_[device.gpu_resource];
  }
}

void DeviceInventory::add_device(const DeviceSlice& slice, const SliceDevice& source,
                                 std::map<std::string, size_t>& places) {
  Device& device = devices_.emplace_back(&slice, &source);
  for (const auto& [name, amount] : source.counters) {
    const auto [place, is_new] =
        places.try_emplace(fmt::format("{}/{}/{}", slice.driver, slice.pool, name), counters_.size());
    // The slice that has this counter is yet to be seen.
    if (is_new) counters_.push_back(kMaxMilli);
    device.counters.emplace_back(place->second, amount);
  }
}

NodeDevices DeviceInventory::common_gpu() const {
  std::vector<NodeDevices> gpus;
  for (const Device& device : devices_) {
    if (!device.gpu_resource.empty()) gpus.push_back(describe_gpu(device.slice->driver, *device.source));
  }
  return common_to(gpus);
}

std::optional<size_t> DeviceInventory::find(const AllocatedDevice& device) const {
  const auto found = std::ranges::find_if(devices_, [&](const Device& one) {
    return one.source->name == device.name && one.slice->pool == device.pool &&
           one.slice->driver == device.driver;
  });
  return found == devices_.end() ? std::nullopt : std::optional<size_t>(found - devices_.begin());
}

const std::vector<bool>& DeviceInventory::matches(const Selection& selection) const {
  constexpr size_t kMostRemembered = 64;
  if (const auto known = matches_.find(selection.id()); known != matches_.end()) return known->second;
  if (matches_.size() == kMostRemembered) matches_.clear();
  std::vector<bool>& result = matches_[selection.id()];
  for (const Device& device : devices_)
    result.push_back(selection.judge(device.slice->driver, *device.source).value_or(true));
  return result;
}

SharedSelection DeviceInventory::class_serving(std::string_view resource) const {
  const auto found = classes_->find(resource);
  return found == classes_->end() || is_listed(resource) ? nullptr : found->second;
}

std::optional<std::vector<Milli>> share_of(const DeviceInventory::Device& device,
                                           const DeviceOption& option) {
  const SliceDevice& source = *device.source;
  std::vector<Milli> share;
  if (!source.is_shareable && option.capacities.empty()) return share;
  std::ranges::transform(source.capacities, std::back_inserter(share), &Capacity::usual);
  for (const auto& [name, asked] : option.capacities) {
    const Capacity* capacity = source.capacity(qualified_name(device.slice->driver, name));
    const std::optional<Milli> amount = capacity == nullptr ? std::nullopt : capacity->share_for(asked);
    if (!amount) return std::nullopt;
    share[capacity - source.capacities.data()] = *amount;
  }
  if (!source.is_shareable) share.clear();
  return share;
}

std::vector<NodeDevices> gpus_within_reach(const DeviceUse& use, const DeviceInventory& inventory) {
  std::vector<NodeDevices> gpus;
  for (const Wish& wish : use.requests | std::views::join) {
    const std::vector<bool>& matches = inventory.matches(*wish.selection);
    for (size_t i = 0; i < matches.size(); ++i) {
      const DeviceInventory::Device& device = inventory.devices()[i];
      const auto share =
          matches[i] && !device.gpu_resource.empty() ? share_of(device, wish.option) : std::nullopt;
      if (!share) continue;
      NodeDevices gpu = describe_gpu(device.slice->driver, *device.source);
      const Capacity* memory = device.source->capacity(device.slice->driver + "/memory");
      const Milli own =
          memory == nullptr || share->empty() ? 0 : (*share)[memory - device.source->capacities.data()];
      if (own > 0) gpu.gpu_memory_mib = whole_units(own) >> 20;
      if (!has(gpus, gpu)) gpus.push_back(std::move(gpu));
    }
  }
  return gpus;
}

}  // namespace rayberth
