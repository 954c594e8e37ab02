#include "placement/cluster/device_pools.h"

#include "labels/annotations.h"
#include "placement/workload/index.h"

namespace rayberth {
namespace {

template <class Object>
bool put_in(std::map<std::string, Object>& objects, const std::string& name, const Object* object) {
  return object == nullptr ? objects.erase(name) > 0 : assign(objects, name, *object);
}

}  // namespace

DevicePools::Reach DevicePools::Census::reach() const {
  Reach reach{
      .selection = selection, .is_local = local > 0, .is_remote = remote > 0, .is_unsure = unsure > 0};
  // A whole card's name comes before a slice's.
  if (!gpus.empty()) std::tie(reach.gpu_resource, reach.least) = gpus.begin()->first;
  return reach;
}

void DevicePools::count(const DeviceSlice& slice, int64_t times, Census& census) const {
  DeviceCounts gpus;
  for (const SliceDevice& device : slice.devices) {
    const std::optional<bool> matches = census.selection->judge(slice.driver, device);
    if (matches == false) continue;
    census.unsure += matches ? 0 : times;
    (device.node_name.empty() ? census.remote : census.local) += times;
    if (!device.node_name.empty() && !device.is_shareable && !is_cut_on_demand(slice.driver, device))
      ++gpus[gpu_resource_of(slice.driver, device, *gpu_resources_)];
  }
  gpus.erase("");
  for (const auto& [resource, number] : gpus) add_to_count(census.gpus, std::pair(resource, number), times);
}

const DevicePools::Census& DevicePools::census_of(const Strings& selectors) const {
  constexpr size_t kMostUnused = 64;
  if (const Census* known = find_in(censuses_, selectors)) return *known;
  if (last_selection_ % kMostUnused == 0)
    std::erase_if(censuses_, [](const auto& entry) { return entry.second.selection.use_count() == 1; });
  Census& census = censuses_[selectors];
  census.selection = std::make_shared<const Selection>(++last_selection_, selectors);
  for (const auto& [name, slice] : slices_) count(*slice, 1, census);
  return census;
}

void DevicePools::index(const std::string& name, const DeviceSlice& slice, bool adds) {
  const auto note = [&](Index& index, const std::string& key) {
    if (adds) index[key].insert(name);
    if (!adds) unindex(index, key, name);
  };
  note(by_pool_, pool_key(slice));
  for (const SliceDevice& device : slice.devices) note(by_node_, device.node_name);
}

bool DevicePools::put_slice(const std::string& name, const DeviceSlice* slice) {
  const bool was_empty = slices_.empty();
  const auto old = slices_.extract(name);
  if (old) index(name, *old.mapped(), false);
  if (slice != nullptr) {
    auto copy = std::make_shared<DeviceSlice>(*slice);
    for (SliceDevice& device : copy->devices) attributes_.share(device.attributes);
    index(name, *slice, true);
    slices_.emplace(name, std::move(copy));
  }
  bool has_changed = was_empty != slices_.empty();
  for (auto& [selectors, census] : censuses_) {
    const Reach before = census.reach();
    if (old) count(*old.mapped(), -1, census);
    if (slice != nullptr) count(*slice, 1, census);
    has_changed |= census.reach() != before;
  }
  return has_changed;
}

bool DevicePools::put_class(const std::string& name, const DeviceClass* device_class) {
  if (!put_in(classes_, name, device_class)) return false;
  auto serving = std::make_shared<ServingClasses>();
  StringMap created;
  for (const auto& [class_name, known] : classes_) {
    // Of several with one name, the newest serves.
    const std::string& resource = known.extended_resource;
    if (resource.empty() || (serving->contains(resource) && created[resource] >= known.created)) continue;
    created[resource] = known.created;
    (*serving)[resource] = census_of(known.selectors).selection;
  }
  serving_ = std::move(serving);
  return true;
}

bool DevicePools::put_rule(const std::string& name, const DeviceTaintRule* rule) {
  return put_in(rules_, name, rule);
}

std::vector<const DeviceTaintRule*> DevicePools::all_rules() const {
  std::vector<const DeviceTaintRule*> rules;
  for (const auto& [name, rule] : rules_) rules.push_back(&rule);
  return rules;
}

DeviceInventory::Slices DevicePools::slices_of(const std::string& pool) const {
  DeviceInventory::Slices newest;
  for (const std::string& name : entry_of(by_pool_, pool)) {
    const auto& slice = slices_.at(name);
    if (!newest.empty() && slice->generation > newest[0]->generation) newest.clear();
    if (newest.empty() || slice->generation == newest[0]->generation) newest.push_back(slice);
  }
  return newest;
}

std::shared_ptr<const DeviceInventory> DevicePools::inventory_of(const Node& node) const {
  std::set<std::string> pools;
  for (const std::string& name : entry_of(by_node_, node.name)) pools.insert(pool_key(*slices_.at(name)));
  if (pools.empty()) return nullptr;
  DeviceInventory::Slices slices;
  for (const std::string& pool : pools) std::ranges::move(slices_of(pool), std::back_inserter(slices));
  return std::make_shared<const DeviceInventory>(node, std::move(slices), all_rules(), serving_,
                                                 *gpu_resources_);
}

std::optional<DevicePools::Reach> DevicePools::reach_of(const DeviceOption& option) const {
  const DeviceClass* device_class = find_in(classes_, option.class_name);
  // A driver's class of whole cards has the driver's name.
  const bool is_of_cards = is_gpu_driver(option.class_name, *gpu_resources_);
  if (slices_.empty() || (device_class == nullptr && !is_of_cards)) return std::nullopt;
  Strings selectors =
      device_class != nullptr
          ? device_class->selectors
          : Strings{fmt::format("device.driver == {0} && device.attributes[{0}].?type.orValue('') != 'mig'",
                                to_json(option.class_name))};
  selectors.insert(selectors.end(), option.selectors.begin(), option.selectors.end());
  Reach reach = census_of(selectors).reach();
  reach.is_unsure |= device_class == nullptr;
  if (is_of_cards && !reach.is_local)
    reach.gpu_resource = gpu_resource_of(option.class_name, {}, *gpu_resources_);
  return reach;
}

std::string DevicePools::gpu_behind(const std::string& resource) const {
  if (!serving_->contains(resource) || matches_any(*gpu_resources_, resource)) return "";
  const auto serves = [&](const auto& entry) { return entry.second.extended_resource == resource; };
  return census_of(std::ranges::find_if(classes_, serves)->second.selectors).reach().gpu_resource;
}

DevicePools::Place DevicePools::place_of(const AllocatedDevice& device) const {
  for (const auto& slice : slices_of(pool_key(device))) {
    const auto found = std::ranges::find(slice->devices, device.name, &SliceDevice::name);
    if (found == slice->devices.end()) continue;
    Place place{found->node_name, "", device.share || is_cut_on_demand(device.driver, *found)};
    if (!place.is_part && !place.node_name.empty() && taints_of(*slice, *found, all_rules()).empty())
      place.gpu_resource = gpu_resource_of(device.driver, *found, *gpu_resources_);
    return place;
  }
  return {};
}

}  // namespace rayberth
