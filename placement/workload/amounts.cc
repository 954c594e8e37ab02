#include "placement/workload/amounts.h"

#include "placement/workload/device_amounts.h"

namespace rayberth {

void Amounts::add(const Amounts& more, int64_t times) {
  cpu += more.cpu * times;
  memory += more.memory * times;
  pods += more.pods * times;
  for (const auto& [name, amount] : more.others) {
    auto own = std::ranges::find(others, name, &Other::name);
    if (own == others.end()) own = others.insert(own, {name});
    own->amount += amount * times;
    if (own->amount == 0) others.erase(own);
  }
  if (more.devices) add_devices(*this, *more.devices, times);
}

void Amounts::raise_to(const Amounts& least) {
  if (devices || least.devices) {
    // Of two uses of devices, one stays.
    Amounts own = devices ? *this : least;
    own.add(without_devices(own), -1);
    *this = without_devices(*this);
    raise_to(without_devices(least));
    return add(own);
  }
  cpu = std::max(cpu, least.cpu);
  memory = std::max(memory, least.memory);
  pods = std::max(pods, least.pods);
  for (const auto& [name, amount] : least.others)
    add({.others = {{name, std::max<int64_t>(amount - of(name), 0)}}});
}

void Amounts::lower_to(const Amounts& most) {
  const auto lower = [](int64_t& amount, int64_t bound) {
    amount = std::max<int64_t>(std::min(amount, bound), 0);
  };
  lower(cpu, most.cpu);
  lower(memory, most.memory);
  lower(pods, most.pods);
  for (Other& other : others) lower(other.amount, most.of(other.name));
  std::erase_if(others, [](const Other& other) { return other.amount == 0; });
}

bool Amounts::operator==(const Amounts& other) const {
  return cpu == other.cpu && memory == other.memory && pods == other.pods &&
         std::ranges::is_permutation(others, other.others) &&
         (devices == other.devices || has_same_devices(*this, other));
}

Amounts amounts_of(const ResourceList& resources) {
  Amounts amounts;
  for (const auto& [name, milli] : resources) {
    const int64_t amount = std::min(name == "cpu" ? milli : whole_units(milli), kLargestAmount);
    if (name == "cpu") {
      amounts.cpu = amount;
    } else if (name == "memory") {
      amounts.memory = amount;
    } else if (name == "pods") {
      amounts.pods = amount;
    } else if (amount > 0) {
      amounts.others.push_back({name, amount});
    }
  }
  return amounts;
}

}  // namespace rayberth
