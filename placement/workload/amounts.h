#pragma once

#include "kube/api/quantity.h"

namespace rayberth {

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

  int64_t of(std::string_view name) const {
    for (const Other& other : others) {
      if (other.name == name) return other.amount;
    }
    return 0;
  }

  void add(const Amounts& more, int64_t times = 1);
  void raise_to(const Amounts& least);
  // Nothing is left below 0.
  void lower_to(const Amounts& most);
  // The order of `others` does not count.
  bool operator==(const Amounts& other) const;
};

inline Amounts with(Amounts amounts, const Amounts& more) {
  amounts.add(more);
  return amounts;
}

Amounts amounts_of(const ResourceList& resources);

// As in kube-scheduler, a resource that is not asked for does not count, even where it is overcommitted.
inline bool fits(const Amounts& request, const Amounts& free) {
  if (request.pods > free.pods || (request.cpu > 0 && request.cpu > free.cpu) ||
      (request.memory > 0 && request.memory > free.memory)) {
    return false;
  }
  return std::ranges::all_of(
      request.others, [&](const Amounts::Other& other) { return other.amount <= free.of(other.name); });
}

// How many such pods fit.
int64_t slots(const Amounts& request, const Amounts& free);

// The resources of which there is too little.
Strings lacking(const Amounts& request, const Amounts& free);

}  // namespace rayberth
