#include "placement/devices/use.h"

#include <utility>

namespace rayberth {
namespace {

template <class... Parts>
void note(std::string& key, const Parts&... parts) {
  (key.append(fmt::format("{} ", parts)), ...);
}

void note_amounts(std::string& key, const auto& amounts) {
  for (const auto& [name, amount] : amounts) note(key, name, amount);
  key += ';';
}

void note_wish(std::string& key, const Wish& wish) {
  const DeviceOption& option = wish.option;
  note(key, wish.selection->id(), wish.claim, option.count, option.is_admin);
  for (const size_t constraint : option.constraints) note(key, constraint);
  for (const Toleration& one : option.tolerations)
    note(key, one.key, std::to_underlying(one.op), one.value, one.effect);
  note_amounts(key, option.capacities);
}

}  // namespace

SharedUse::SharedUse(DeviceUse use) {
  std::string& key = use.key = "";
  for (const std::vector<Wish>& wishes : use.requests) {
    for (const Wish& wish : wishes) note_wish(key, wish);
    key += '|';
  }
  for (const DeviceConstraint& constraint : use.constraints)
    note(key, constraint.attribute, constraint.is_distinct);
  for (const AllocatedDevice& device : use.held) {
    note(key, device.driver, device.pool, device.name);
    if (device.share) note_amounts(key, *device.share);
  }
  note_amounts(key, use.gpus);
  use_ = std::make_shared<const DeviceUse>(std::move(use));
}

}  // namespace rayberth
