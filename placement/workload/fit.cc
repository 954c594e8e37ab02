// Whether requests fit into free room: by the number, and for devices by allocating them.

#include "placement/devices/allocator.h"
#include "placement/workload/device_amounts.h"

namespace rayberth {
namespace {

// Each stands as a claim of its own, since a claim has only so many devices.
void add_plain_request(DeviceUse& use, const SharedSelection& selection, int64_t count) {
  use.requests.push_back({{selection, {.count = count}, SIZE_MAX - use.requests.size()}});
}

void place(Allocator& allocator, const DeviceUse& use, int64_t times) {
  while (times > 0 && allocator.allocate(use)) --times;
  if (times > 0) allocator.take_all_for(use);
}

// The devices as they are once all that is on the node has taken its own.
Allocator allocator_for(const Amounts& free) {
  const DeviceInventory& inventory = *free.devices->inventory;
  Allocator allocator(inventory);
  for (const auto& [use, times] : terms_of(free)) {
    for (int64_t i = times; i < 0; ++i) {
      for (const AllocatedDevice& device : use->held) allocator.hold(device);
    }
  }
  for (const auto& [use, times] : terms_of(free)) {
    if (!use->requests.empty()) place(allocator, *use, -times);
  }
  const auto take_plain = [&](const std::string& resource) {
    const int64_t taken = count_of(inventory.gpus(), resource) - plain_amount(free, resource);
    if (taken <= 0 || inventory.is_listed(resource)) return;
    const SharedSelection selection = inventory.class_serving(resource);
    if (!selection) return allocator.take_gpus(resource, taken);
    DeviceUse one;
    add_plain_request(one, selection, 1);
    place(allocator, one, taken);
  };
  for (const auto& [resource, count] : inventory.gpus()) take_plain(resource);
  for (const Amounts::Other& other : free.others) {
    if (!inventory.gpus().contains(other.name)) take_plain(other.name);
  }
  return allocator;
}

// What the request needs of the inventory, one pod after another.
std::vector<std::pair<const DeviceUse*, int64_t>> wishes_in(const Amounts& request,
                                                            const DeviceInventory& inventory,
                                                            DeviceUse& plain) {
  std::vector<std::pair<const DeviceUse*, int64_t>> wishes;
  for (const auto& [use, times] : terms_of(request)) {
    if (!use->requests.empty() && times > 0) wishes.emplace_back(&*use, times);
  }
  for (const Amounts::Other& other : request.others) {
    const SharedSelection selection = inventory.class_serving(other.name);
    if (const int64_t count = selection ? plain_amount(request, other.name) : 0; count > 0) {
      // kube-scheduler allocates for one pod's containers and claims together.
      if (wishes.size() == 1 && wishes[0].second == 1 && plain.requests.empty()) {
        plain = *wishes[0].first;
        wishes.clear();
      }
      for (int64_t left = std::min<int64_t>(count, 1024); left > 0; left -= kMostDevicesOfAClaim)
        add_plain_request(plain, selection, std::min<int64_t>(left, kMostDevicesOfAClaim));
    }
  }
  if (!plain.requests.empty()) wishes.emplace_back(&plain, 1);
  return wishes;
}

// By the number, for a resource that is not allocated from the inventory.
int64_t slots_by_count(const Amounts::Other& asked, const Amounts& request, const Amounts& free) {
  const DeviceInventory* inventory = inventory_of(free);
  const bool is_listed = inventory != nullptr && inventory->is_listed(asked.name);
  const int64_t amount = is_listed || !request.devices ? asked.amount : plain_amount(request, asked.name);
  if (inventory != nullptr && !is_listed) {
    if (inventory->class_serving(asked.name)) return INT64_MAX;
    if (amount > 0 && inventory->gpus().contains(asked.name)) return 0;
  }
  return amount <= 0 ? INT64_MAX : std::max<int64_t>(free.of(asked.name), 0) / amount;
}

int64_t slots_by_devices(const Amounts& request, const Amounts& free, int64_t most) {
  const DeviceInventory* inventory = inventory_of(free);
  if (inventory == nullptr) return wished_by(request) ? 0 : most;
  DeviceUse plain;
  const auto wishes = wishes_in(request, *inventory, plain);
  if (wishes.empty() || most == 0) return most;
  Allocator allocator = allocator_for(free);
  // Beyond the pods that any node takes.
  constexpr int64_t kMostTried = 1024;
  for (int64_t count = 0; count < std::min(most, kMostTried); ++count) {
    for (const auto& [use, times] : wishes) {
      for (int64_t i = 0; i < times; ++i) {
        const std::optional<Allocator::Picks> picks = allocator.allocate(*use);
        if (!picks) return count;
        if (picks->empty() && use->has_baffled) return count + 1;
      }
    }
  }
  return most;
}

// Of the devices that `wanted` would be given, those that are free now. It takes those that are coming free
// first.
std::vector<AllocatedDevice> devices_kept_for(const Amounts& wanted, const Amounts& coming,
                                              const Amounts& free) {
  DeviceUse plain;
  const auto wishes = wishes_in(wanted, *inventory_of(free), plain);
  if (wishes.empty()) return {};
  const Allocator now = allocator_for(free);
  Allocator later = allocator_for(with(free, coming));
  later.prefer_those_taken_in(now);
  std::vector<AllocatedDevice> kept;
  for (const auto& [use, times] : wishes) {
    for (int64_t i = 0; i < times; ++i) {
      const std::optional<Allocator::Picks> picks = later.allocate(*use);
      for (const Allocator::Pick& pick : picks ? *picks : later.take_all_for(*use)) {
        // Of a device that is partly taken, a smaller claim could have the rest.
        const SliceDevice& device = *inventory_of(free)->devices()[pick.device].source;
        if (now.is_free(pick) || device.is_shareable || !device.counters.empty())
          kept.push_back(later.name_of(pick));
      }
      if (!picks) break;
    }
  }
  return kept;
}

Strings lacking_by_count(const Amounts& request, const Amounts& free) {
  Strings names;
  if (request.cpu > std::max<int64_t>(free.cpu, 0)) names.emplace_back("cpu");
  if (request.memory > std::max<int64_t>(free.memory, 0)) names.emplace_back("memory");
  if (request.pods > std::max<int64_t>(free.pods, 0)) names.emplace_back("pods");
  for (const Amounts::Other& other : request.others) {
    if (slots_by_count(other, request, free) == 0) names.push_back(other.name);
  }
  return names;
}

bool holds_devices_in_the_way(const Amounts& held, const Amounts& request, const Amounts& free) {
  if (inventory_of(free) == nullptr || slots_by_devices(request, free, 1) > 0) return false;
  DeviceUse plain;
  const auto wishes = wishes_in(request, *inventory_of(free), plain);
  const Allocator allocator(*inventory_of(free));
  for (const auto& [use, times] : terms_of(held)) {
    for (const AllocatedDevice& device : use->held) {
      if (std::ranges::any_of(wishes,
                              [&](const auto& wish) { return allocator.is_in_the_way(device, *wish.first); }))
        return true;
    }
  }
  // Which devices such a pod has is yet to be seen.
  DeviceUse its_plain;
  return !wishes_in(held, *inventory_of(free), its_plain).empty();
}

}  // namespace

int64_t slots_by_others(const Amounts& request, const Amounts& free, int64_t most) {
  for (const Amounts::Other& other : request.others)
    most = std::min(most, slots_by_count(other, request, free));
  return request.devices || free.devices ? slots_by_devices(request, free, most) : most;
}

int64_t slots(const Amounts& request, const Amounts& free) {
  int64_t most = kLargestAmount;
  for (const auto part : {&Amounts::cpu, &Amounts::memory, &Amounts::pods}) {
    if (request.*part > free.*part && request.*part > 0) return 0;
    if (request.*part > 0) most = std::min(most, free.*part / request.*part);
  }
  return slots_by_others(request, free, most);
}

Strings lacking(const Amounts& request, const Amounts& free) {
  Strings names = lacking_by_count(request, free);
  if (slots_by_devices(request, free, 1) > 0) return names;
  const DeviceInventory* inventory = inventory_of(free);
  if (const SharedUse use = wished_by(request)) {
    Strings classes;
    for (const Wish& wish : use->requests | std::views::join) {
      if (!has(classes, wish.option.class_name)) classes.push_back(wish.option.class_name);
    }
    std::erase_if(names, [&](const std::string& name) { return use->gpus.contains(name); });
    names.push_back("devices of class " + join(classes, " or "));
  }
  for (const Amounts::Other& other : request.others) {
    if (inventory != nullptr && inventory->class_serving(other.name) && plain_amount(request, other.name) > 0)
      names.push_back(other.name);
  }
  return names;
}

bool holds_what_lacks(const Amounts& held, const Amounts& request, const Amounts& free) {
  return (held.cpu > 0 && request.cpu > 0 && request.cpu > free.cpu) ||
         (held.memory > 0 && request.memory > 0 && request.memory > free.memory) ||
         request.pods > free.pods ||
         std::ranges::any_of(request.others,
                             [&](const Amounts::Other& other) {
                               return held.of(other.name) > 0 && slots_by_count(other, request, free) == 0;
                             }) ||
         holds_devices_in_the_way(held, request, free);
}

Amounts kept_for(const Amounts& wanted, const Amounts& coming, const Amounts& free) {
  Amounts kept = wanted;
  kept.add(coming, -1);
  kept.devices = nullptr;
  kept.lower_to(wanted);
  kept.lower_to(free);
  const DeviceInventory* inventory = inventory_of(free);
  if (inventory == nullptr) return kept;
  DeviceUse use{.held = devices_kept_for(wanted, coming, free)};
  if (use.held.empty()) return kept;
  for (const auto& [name, amount] : kept.others) {
    if (inventory->gpus().contains(name)) use.gpus.emplace(name, amount);
  }
  kept.devices = amounts_of(SharedUse(std::move(use))).devices;
  return kept;
}

}  // namespace rayberth
