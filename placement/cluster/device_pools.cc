#include "placement/cluster/device_pools.h"

#include "labels/annotations.h"
#include "placement/workload/index.h"

namespace rayberth {
namespace {

// Every DeviceClass can be asked for as this and its name.
constexpr std::string_view kImplicitPrefix = "deviceclass.resource.kubernetes.io/";

bool overlap(const SliceDevice& one, const SliceDevice& other) {
  return &one == &other ||
         std::ranges::find_first_of(one.counter_sets, other.counter_sets) != one.counter_sets.end();
}

}  // namespace

bool DevicePools::is_gpu_driver(const std::string& driver) const {
  return matches_any(*gpu_resources_, driver + "/gpu");
}

std::string DevicePools::kind_of(const std::string& driver, const std::string& type) const {
  // Each maker has a word of its own for a whole card.
  if (is_gpu_driver(driver) && type != "mig" && type != "vfio") return driver + "/gpu";
  return fmt::format("{}/{}", driver, type.empty() ? "device" : type);
}

// A card that is cut up on demand lists every part that it could have, and those overlap.
std::string DevicePools::kind_of(const DeviceSlice& slice, const SliceDevice& device) const {
  std::string kind = kind_of(slice.driver, device.type);
  return device.tainted || (!device.counter_sets.empty() && !kind.ends_with("/gpu")) ? "" : kind;
}

DeviceFilter DevicePools::filter_of(const std::string& class_name) const {
  const auto found = classes_.find(class_name);
  DeviceFilter filter = found == classes_.end() ? DeviceFilter() : found->second.filter;
  if (filter.driver.empty() && is_gpu_driver(class_name)) filter.driver = class_name;
  return filter;
}

Amounts DevicePools::amounts_of(const std::string& kind, int64_t count) const {
  Amounts amounts;
  const std::string& name = value_of(names_, kind);
  amounts.others.emplace_back(name.empty() ? kind : name, count);
  if (!name.empty()) amounts.others.emplace_back("claims." + kind, count);
  return amounts;
}

void DevicePools::index(const std::string& name, const DeviceSlice& slice, int64_t times) {
  if (times > 0) {
    by_node_[slice.node_name].insert(name);
    by_pool_[pool_key(slice)].insert(name);
  } else {
    unindex(by_node_, slice.node_name, name);
    unindex(by_pool_, pool_key(slice), name);
  }
  std::map<std::string, int64_t> counts;
  for (const SliceDevice& device : slice.devices)
    counts[kind_of(slice, device)] += slice.node_name.empty() ? 0 : 1;
  counts.erase("");
  for (const auto& [kind, count] : counts) {
    sizes_[kind][count] += times;
    if (sizes_[kind][count] == 0) sizes_[kind].erase(count);
    if (sizes_[kind].empty()) sizes_.erase(kind);
  }
}

std::map<std::string, int64_t> DevicePools::least_sizes() const {
  std::map<std::string, int64_t> least;
  for (const auto& [kind, sizes] : sizes_) least.emplace(kind, sizes.begin()->first);
  return least;
}

bool DevicePools::put_slice(const std::string& name, const DeviceSlice* slice) {
  const auto before = least_sizes();
  if (const auto old = slices_.extract(name)) index(name, old.mapped(), -1);
  if (slice != nullptr) index(name, slices_[name] = *slice, 1);
  return least_sizes() != before;
}

bool DevicePools::put_class(const std::string& name, const DeviceClass* device_class) {
  const auto old = classes_.extract(name);
  if (device_class != nullptr) classes_.emplace(name, *device_class);
  if (old && device_class != nullptr && old.mapped() == *device_class) return false;
  names_.clear();
  aliases_.clear();
  for (const auto& [class_name, known] : classes_) {
    const DeviceFilter filter = filter_of(class_name);
    if (filter.driver.empty()) continue;
    const std::string kind = kind_of(filter.driver, filter.type);
    aliases_.emplace(std::string(kImplicitPrefix) + class_name, kind);
    const std::string& resource = known.extended_resource;
    if (resource.empty()) continue;
    // The name that device plugins use too must stay, or their nodes would be lost to it.
    std::string& kept = names_[kind];
    const bool is_better =
        kept.empty() || (matches_any(*gpu_resources_, resource) && !matches_any(*gpu_resources_, kept));
    if (const std::string other = is_better ? std::exchange(kept, resource) : resource;
        !other.empty() && other != kept)
      aliases_.emplace(other, kind);
  }
  return true;
}

std::vector<const DeviceSlice*> DevicePools::newest_of(const Index& index, const std::string& key) const {
  std::vector<const DeviceSlice*> found;
  for (const std::string& name : entry_of(index, key)) {
    const DeviceSlice& slice = slices_.at(name);
    const auto is_newer = [&](const std::string& other) {
      return slices_.at(other).generation > slice.generation;
    };
    if (std::ranges::none_of(by_pool_.at(pool_key(slice)), is_newer)) found.push_back(&slice);
  }
  return found;
}

std::pair<const DeviceSlice*, const SliceDevice*> DevicePools::find(const AllocatedDevice& device) const {
  for (const DeviceSlice* slice : slices_of(pool_key(device))) {
    if (const auto found = std::ranges::find(slice->devices, device.name, &SliceDevice::name);
        found != slice->devices.end())
      return {slice, &*found};
  }
  return {};
}

NodeDevices DevicePools::on_node(const std::string& node_name,
                                 const std::vector<const AllocatedDevice*>& taken) const {
  std::vector<const SliceDevice*> parts;
  for (const AllocatedDevice* one : taken) {
    const auto [slice, device] = find(*one);
    if (device != nullptr && (one->shared || kind_of(*slice, *device).empty())) parts.push_back(device);
  }
  Amounts total;
  std::set<std::string> products;
  std::set<int64_t> memories;
  for (const DeviceSlice* slice : slices_on(node_name)) {
    for (const SliceDevice& device : slice->devices) {
      const std::string kind = kind_of(*slice, device);
      if (kind.ends_with("/gpu") || kind.ends_with("/mig")) {
        products.insert(device.product);
        memories.insert(device.memory_mib);
      }
      if (!kind.empty() &&
          std::ranges::none_of(parts, [&](const SliceDevice* part) { return overlap(device, *part); }))
        total.add(amounts_of(kind, 1));
    }
  }
  NodeDevices devices;
  for (const auto& [name, amount] : total.others) devices.resources.emplace(name, amount * 1000);
  // A pod may be given any of them.
  if (products.size() == 1) devices.gpu_product = *products.begin();
  if (!memories.empty()) devices.gpu_memory_mib = *memories.begin();
  return devices;
}

DevicePools::Count DevicePools::count(const DeviceRequest& request) const {
  const DeviceFilter of_class = filter_of(request.class_name);
  const std::string& driver = of_class.driver.empty() ? request.filter.driver : of_class.driver;
  const std::string kind = kind_of(driver, of_class.type.empty() ? request.filter.type : of_class.type);
  const auto sizes = sizes_.find(kind);
  // A claim for GPUs waits for a node that has them. Of any other kind, we may have misread the class.
  const bool waits = kind.ends_with("/gpu") && !sizes_.empty();
  Count result;
  // How many devices are all of them depends on the node.
  result.is_choosy = of_class.has_more || request.filter.has_more || request.count == 0;
  if (request.class_name.empty() || driver.empty() || (sizes == sizes_.end() && !waits)) {
    result.is_known = false;
    return result;
  }
  const int64_t least = sizes == sizes_.end() ? 1 : sizes->second.begin()->first;
  result.is_choosy |= least == 0;
  if (least > 0) result.amounts = amounts_of(kind, request.count == 0 ? least : request.count);
  return result;
}

DevicePools::Holding DevicePools::holding(const std::vector<AllocatedDevice>& devices) const {
  Holding held;
  for (const AllocatedDevice& one : devices) {
    const auto [slice, device] = find(one);
    const std::string kind = device == nullptr || one.shared ? "" : kind_of(*slice, *device);
    if (kind.empty() || slice->node_name.empty()) continue;
    held.node_name = slice->node_name;
    held.amounts.add(amounts_of(kind, 1));
  }
  return held;
}

bool DevicePools::is_alias(const std::string& resource) const {
  return aliases_.contains(resource) || resource.starts_with(kImplicitPrefix);
}

void DevicePools::resolve_aliases(Amounts& request) const {
  for (const auto& [name, amount] : std::vector(request.others)) {
    const std::string& kind = value_of(aliases_, name);
    if (!sizes_.contains(kind)) continue;
    std::erase(request.others, Amounts::Other{name, amount});
    request.add(amounts_of(kind, amount));
  }
}

bool DevicePools::supplies(const std::string& resource) const {
  return std::ranges::any_of(sizes_, [&](const auto& kind) {
    return kind.first == resource || value_of(names_, kind.first) == resource;
  });
}

}  // namespace rayberth
