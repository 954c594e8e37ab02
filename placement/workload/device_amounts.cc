#include "placement/workload/device_amounts.h"

namespace rayberth {
namespace {

Amounts counted(const DeviceCounts& gpus, DeviceAmounts devices) {
  Amounts amounts{.devices = std::make_shared<const DeviceAmounts>(std::move(devices))};
  for (const auto& [name, count] : gpus) amounts.others.emplace_back(name, count);
  return amounts;
}

}  // namespace

const std::vector<DeviceAmounts::Term>& terms_of(const Amounts& amounts) {
  static const std::vector<DeviceAmounts::Term> none;
  return amounts.devices ? amounts.devices->terms : none;
}

int64_t plain_amount(const Amounts& amounts, std::string_view resource) {
  int64_t amount = amounts.of(resource);
  for (const auto& [use, times] : terms_of(amounts)) amount -= times * count_of(use->gpus, resource);
  return amount;
}

Amounts amounts_of(const SharedUse& use) {
  return counted(use->gpus, {.terms = {{use, 1}}});
}

Amounts amounts_of(std::shared_ptr<const DeviceInventory> inventory) {
  const DeviceCounts& gpus = inventory->gpus();
  return counted(gpus, {std::move(inventory)});
}

const DeviceInventory* inventory_of(const Amounts& amounts) {
  return amounts.devices ? amounts.devices->inventory.get() : nullptr;
}

SharedUse wished_by(const Amounts& request) {
  for (const auto& [use, times] : terms_of(request)) {
    if (times > 0 && !use->requests.empty()) return use;
  }
  return {};
}

bool has_same_devices(const Amounts& one, const Amounts& other) {
  return inventory_of(one) == inventory_of(other) &&
         std::ranges::is_permutation(terms_of(one), terms_of(other));
}

std::string key_of_devices(const Amounts& amounts) {
  std::string key;
  for (const auto& [use, times] : terms_of(amounts))
    key.append(std::to_string(times)).append(" ").append(use.key());
  return key;
}

Amounts without_devices(Amounts amounts) {
  for (Amounts::Other& other : amounts.others) other.amount = plain_amount(amounts, other.name);
  std::erase_if(amounts.others, [](const Amounts::Other& other) { return other.amount == 0; });
  amounts.devices = nullptr;
  return amounts;
}

void add_devices(Amounts& amounts, const DeviceAmounts& more, int64_t times) {
  DeviceAmounts sum = amounts.devices ? *amounts.devices : DeviceAmounts();
  if (more.inventory) sum.inventory = times > 0 ? more.inventory : nullptr;
  for (const DeviceAmounts::Term& term : more.terms) {
    auto own = std::ranges::find(sum.terms, term.use, &DeviceAmounts::Term::use);
    if (own == sum.terms.end()) own = sum.terms.insert(own, {term.use});
    own->times += term.times * times;
    if (own->times == 0) sum.terms.erase(own);
  }
  amounts.devices =
      sum.inventory || !sum.terms.empty() ? std::make_shared<const DeviceAmounts>(std::move(sum)) : nullptr;
}

}  // namespace rayberth
