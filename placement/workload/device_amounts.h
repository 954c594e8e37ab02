#pragma once

#include "placement/devices/inventory.h"
#include "placement/workload/amounts.h"

namespace rayberth {

// Devices cannot be added up, so Amounts keep their terms, and fits() allocates them. A request has a use
// once. A node's free room has its inventory, and a negative number of each use that is on the node.
struct DeviceAmounts {
  struct Term {
    SharedUse use;
    int64_t times = 0;

    bool operator==(const Term&) const = default;
  };

  std::shared_ptr<const DeviceInventory> inventory;
  std::vector<Term> terms;  // In the order in which they came.
};

// Each has the GPUs among its `others`.
Amounts amounts_of(const SharedUse& use);
Amounts amounts_of(std::shared_ptr<const DeviceInventory> inventory);

// The part of Amounts::add() that is about `devices`.
void add_devices(Amounts& amounts, const DeviceAmounts& more, int64_t times);

const std::vector<DeviceAmounts::Term>& terms_of(const Amounts& amounts);
// Of the resource, what containers ask for by its name, or have taken so.
int64_t plain_amount(const Amounts& amounts, std::string_view resource);
// Null if there is none.
const DeviceInventory* inventory_of(const Amounts& amounts);
// Of a request that asks for devices and does not hold them. Otherwise none.
SharedUse wished_by(const Amounts& request);
// Without its devices, and so without the GPUs among them.
Amounts without_devices(Amounts amounts);
bool has_same_devices(const Amounts& one, const Amounts& other);
// Sorts amounts by their devices.
std::string key_of_devices(const Amounts& amounts);

}  // namespace rayberth
