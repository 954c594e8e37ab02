#pragma once

#include <memory>

#include "kube/api/quantity.h"

namespace rayberth {

struct DeviceAmounts;

// 256 TiB as bytes, which leaves room to add up any node's pods without overflow.
inline constexpr int64_t kLargestAmount = int64_t{1} << 48;

// Resources in the units that kube-scheduler compares: millicores, bytes and whole devices.
struct Amounts {
  struct Other {
    std::string name;
    int64_t amount = 0;

    auto operator<=>(const Other&) const = default;
  };

  int64_t cpu = 0;
  int64_t memory = 0;
  int64_t pods = 0;
  std::vector<Other> others;
  std::shared_ptr<const DeviceAmounts> devices;  // Null unless Dynamic Resource Allocation has a part in it.

  int64_t of(std::string_view name) const {
    for (const Other& other : others) {
      if (other.name == name) return other.amount;
    }
    return 0;
  }

  void add(const Amounts& more, int64_t times = 1);
  void raise_to(const Amounts& least);
  // Nothing is left below 0. Devices stay as they are.
  void lower_to(const Amounts& most);
  // The order of `others` does not count.
  bool operator==(const Amounts& other) const;
};

inline Amounts with(Amounts amounts, const Amounts& more) {
  amounts.add(more);
  return amounts;
}

Amounts amounts_of(const ResourceList& resources);

// How many times over `others` and `devices` fit, up to `most`.
int64_t slots_by_others(const Amounts& request, const Amounts& free, int64_t most);

// As in kube-scheduler, a resource that is not asked for does not count, even where it is overcommitted.
inline bool fits(const Amounts& request, const Amounts& free) {
  if (request.pods > free.pods || (request.cpu > 0 && request.cpu > free.cpu) ||
      (request.memory > 0 && request.memory > free.memory)) {
    return false;
  }
  if (request.devices || free.devices) return slots_by_others(request, free, 1) > 0;
  return std::ranges::all_of(
      request.others, [&](const Amounts::Other& other) { return other.amount <= free.of(other.name); });
}

// How many such pods fit.
int64_t slots(const Amounts& request, const Amounts& free);

// The resources of which there is too little.
Strings lacking(const Amounts& request, const Amounts& free);

// Whether a pod that holds this stands between the request and the free room.
bool holds_what_lacks(const Amounts& held, const Amounts& request, const Amounts& free);

// The part of what is free now that must be kept, so that `wanted` fits once `coming` is free too.
Amounts kept_for(const Amounts& wanted, const Amounts& coming, const Amounts& free);

}  // namespace rayberth
