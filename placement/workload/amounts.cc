#include "placement/workload/amounts.h"

namespace rayberth {
namespace {

// 256 TiB as bytes, which leaves room to add up any node's pods without overflow.
constexpr int64_t kLargest = int64_t{1} << 48;

// Calls `visit(name, asked, free)` for each resource that is asked for.
template <class Visit>
void each_asked(const Amounts& request, const Amounts& free, const Visit& visit) {
  if (request.cpu > 0) visit("cpu", request.cpu, free.cpu);
  if (request.memory > 0) visit("memory", request.memory, free.memory);
  if (request.pods > 0) visit("pods", request.pods, free.pods);
  for (const auto& [name, amount] : request.others) visit(name, amount, free.of(name));
}

}  // namespace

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
}

void Amounts::raise_to(const Amounts& least) {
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
         std::ranges::is_permutation(others, other.others);
}

Amounts amounts_of(const ResourceList& resources) {
  Amounts amounts;
  for (const auto& [name, milli] : resources) {
    const int64_t amount = std::min(name == "cpu" ? milli : whole_units(milli), kLargest);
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

int64_t slots(const Amounts& request, const Amounts& free) {
  if (!fits(request, free)) return 0;
  int64_t most = kLargest;
  each_asked(request, free,
             [&](std::string_view, int64_t asked, int64_t left) { most = std::min(most, left / asked); });
  return most;
}

Strings lacking(const Amounts& request, const Amounts& free) {
  Strings names;
  each_asked(request, free, [&](std::string_view name, int64_t asked, int64_t left) {
    if (asked > left) names.emplace_back(name);
  });
  return names;
}

}  // namespace rayberth
