// What claims add to the requests of their pods.

#include "placement/cluster/devices.h"
#include "placement/workload/index.h"

namespace rayberth {
namespace {

// Every DeviceClass can be asked for as this and its name.
constexpr std::string_view kImplicitPrefix = "deviceclass.resource.kubernetes.io/";

}  // namespace

bool Devices::concerns(const PodNeeds& pod) const {
  return !pod.claims.empty() || std::ranges::any_of(pod.request.others, [&](const Amounts::Other& other) {
    return other.name.starts_with(kImplicitPrefix) || pools_.serving_classes().contains(other.name);
  });
}

bool Devices::supplies(const Amounts& request) const {
  return wished_by(request) ||
         (!pools_.slices().empty() && std::ranges::any_of(request.others, [&](const Amounts::Other& other) {
           return pools_.serving_classes().contains(other.name);
         }));
}

std::string Devices::add_held(const DeviceClaim& claim, DeviceUse& use) const {
  std::string node_name;
  for (const AllocatedDevice& device : claim.devices) {
    const DevicePools::Place place = pools_.place_of(device);
    if (place.node_name.empty()) continue;
    node_name = place.node_name;
    use.held.push_back(device);
    if (!place.gpu_resource.empty()) ++use.gpus[place.gpu_resource];
  }
  return node_name;
}

void Devices::add_requests(const DeviceRequests& spec, Scheduling& scheduling, DeviceUse& use) const {
  const size_t claim = use.requests.size();
  for (const std::vector<DeviceOption>& options : spec.requests) {
    std::vector<Wish> wishes;
    std::pair<int64_t, std::string> least(INT64_MAX, "");
    for (const DeviceOption& option : options) {
      const std::optional<DevicePools::Reach> reach = pools_.reach_of(option);
      scheduling.has_claims |= !reach;
      if (!reach) break;
      scheduling.is_choosy |= reach->is_unsure || reach->is_remote || option.is_admin;
      if (reach->is_remote) break;
      DeviceOption& wished = wishes.emplace_back(reach->selection, option, claim).option;
      for (size_t& constraint : wished.constraints) constraint += use.constraints.size();
      // Of the devices that may match, all that do may be one.
      if (reach->is_unsure && wished.count == 0) wished.count = 1;
      least = std::min(least, {option.count == 0 ? reach->least : option.count,
                               option.is_admin ? "" : reach->gpu_resource});
    }
    // The option that we cannot judge may be the one that is met.
    if (wishes.size() < options.size()) continue;
    use.requests.push_back(std::move(wishes));
    if (least.first > 0 && !least.second.empty()) use.gpus[least.second] += least.first;
  }
  use.constraints.insert(use.constraints.end(), spec.constraints.begin(), spec.constraints.end());
}

void Devices::count_claim(const ClaimRef& ref, bool is_bound, PodShape& pod, DeviceUse& use) const {
  const DeviceClaim* claim = find_in(claims_, ref.claim);
  if (claim != nullptr) {
    for (Term& term : pod.eligibility.constraint.terms)
      term.insert(term.end(), claim->nodes.begin(), claim->nodes.end());
  }
  const DeviceRequests* spec = claim != nullptr ? &claim->spec : find_in(templates_, ref.claim_template);
  if (entry_of(users_of_, ref.claim).size() > 1) {
    pod.scheduling.is_choosy |= claim == nullptr || !claim->allocated;
  } else if (is_bound && claim != nullptr && claim->allocated) {
    // A pending pod's request stays as it was assumed, though kube-scheduler allocates before it binds.
    add_held(*claim, use);
  } else if (spec != nullptr) {
    add_requests(*spec, pod.scheduling, use);
  } else {
    pod.scheduling.has_claims = true;
  }
}

// Another name than a class's own can be a device plugin's on some nodes, so it stays until the pod has
// devices.
void Devices::count_extended_resources(const std::string& bound_uid, PodShape& pod, DeviceUse& use) const {
  std::vector<Amounts::Other>& asked = pod.request.others;
  for (const std::string& key : entry_of(claims_of_, bound_uid)) {
    const DeviceClaim& claim = claims_.at(key);
    if (!claim.is_for_extended_resources || add_held(claim, use).empty()) continue;
    for (const DeviceOption& option : claim.spec.requests | std::views::join) {
      const DeviceClass* served_by = find_in(pools_.classes(), option.class_name);
      std::erase_if(asked, [&](const Amounts::Other& other) {
        return other.name.starts_with(kImplicitPrefix) ||
               (served_by != nullptr && other.name == served_by->extended_resource);
      });
    }
  }
  std::erase_if(asked, [&](const Amounts::Other& other) {
    if (!other.name.starts_with(kImplicitPrefix)) return false;
    add_requests({{{{.class_name = other.name.substr(kImplicitPrefix.size()), .count = other.amount}}}},
                 pod.scheduling, use);
    return true;
  });
  for (const auto& [name, amount] : asked) {
    if (const std::string gpu = pools_.gpu_behind(name); !gpu.empty()) use.gpus[gpu] += amount;
  }
}

PodShape Devices::counted(PodShape pod, const std::vector<ClaimRef>& claims,
                          const std::string& bound_uid) const {
  pod.scheduling.has_claims = false;
  DeviceUse use;
  for (const ClaimRef& ref : claims) count_claim(ref, !bound_uid.empty(), pod, use);
  count_extended_resources(bound_uid, pod, use);
  const NodeRules& rules = pod.eligibility.rules;
  if (rules.gpu_memory_mib > 0 || !rules.gpu_models.empty()) {
    DeviceUse gpus = use;
    for (const Amounts::Other& other : pod.request.others) {
      if (const SharedSelection* selection = find_in(pools_.serving_classes(), other.name))
        gpus.requests.push_back({{*selection}});
    }
    pod.eligibility.gpus = SharedUse(std::move(gpus));
  }
  if (!use.requests.empty() || !use.held.empty() || !use.gpus.empty())
    pod.request.add(amounts_of(SharedUse(std::move(use))));
  return pod;
}

std::optional<PodShape> Devices::shape_of(const std::string& uid) const {
  const User* user = find_in(users_, uid);
  if (user == nullptr) return std::nullopt;
  return counted(user->decoded, user->claims, user->is_bound ? uid : "");
}

std::optional<Devices::Unborne> Devices::unborne(const std::string& key) const {
  const DeviceClaim* claim = find_in(claims_, key);
  const size_t users = entry_of(users_of_, key).size();
  if (claim == nullptr || users == 1) return std::nullopt;
  DeviceUse use;
  std::string node_name = add_held(*claim, use);
  if (node_name.empty()) return std::nullopt;
  return Unborne{std::move(node_name), amounts_of(SharedUse(std::move(use))), users > 1, claim->owner_uid};
}

Amounts Devices::split_cards(const DeviceInventory& inventory) const {
  const std::vector<DeviceInventory::Device>& devices = inventory.devices();
  std::set<std::string> pools;
  for (const DeviceInventory::Device& device : devices) pools.insert(DevicePools::pool_key(*device.slice));
  std::set<size_t> shared;
  std::set<size_t> drawn;
  const auto note = [&](const AllocatedDevice& taken) {
    const std::optional<size_t> place = inventory.find(taken);
    if (place && taken.share) shared.insert(*place);
    if (!place || !is_cut_on_demand(taken.driver, *devices[*place].source)) return;
    for (const auto& [counter, amount] : devices[*place].counters) drawn.insert(counter);
  };
  for (const std::string& pool : pools) {
    for (const std::string& key : entry_of(claims_in_, pool))
      std::ranges::for_each(claims_.at(key).devices, note);
  }
  DeviceUse use;
  for (size_t i = 0; i < devices.size(); ++i) {
    const bool is_cut =
        std::ranges::any_of(devices[i].counters, [&](const auto& one) { return drawn.contains(one.first); });
    if (devices[i].counts && (is_cut || shared.contains(i))) ++use.gpus[devices[i].gpu_resource];
  }
  return use.gpus.empty() ? Amounts() : amounts_of(SharedUse(std::move(use)));
}

}  // namespace rayberth
