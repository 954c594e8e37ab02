#include "placement/devices/allocator.h"

#include <numeric>
#include <span>

namespace rayberth {
namespace {

constexpr int kMostSearchSteps = 20'000;
constexpr size_t kMostDevicesOfAPod = 512;

bool is_tolerated(const DeviceInventory::Device& device, const DeviceOption& option) {
  return std::ranges::all_of(device.taints,
                             [&](const Taint& taint) { return tolerates(option.tolerations, taint); });
}

}  // namespace

// Depth first, through the requests and the devices of each.
class Allocator::Search {
 public:
  Search(Allocator& allocator, const DeviceUse& use)
      : allocator_(&allocator), use_(&use), values_(use.constraints.size()) {}

  std::optional<Picks> run() {
    if (meet(0)) return std::move(picks_);
    // Kubernetes 1.34 can give one request several shares of one device, and later versions cannot.
    repeats_ = true;
    if (has_met_shares_ && meet(0)) {
      use_->has_baffled = true;
      return std::move(picks_);
    }
    if (steps_ <= kMostSearchSteps) return std::nullopt;
    use_->has_baffled = true;
    return Picks();
  }

 private:
  const DeviceInventory::Device& device_of(const Pick& pick) const {
    return allocator_->inventory_->devices()[pick.device];
  }

  bool may_take(const Wish& wish, const Pick& pick) const {
    const DeviceInventory::Device& device = device_of(pick);
    if (!is_tolerated(device, wish.option) || !(wish.option.is_admin || allocator_->is_free(pick)))
      return false;
    return std::ranges::all_of(wish.option.constraints, [&](size_t i) {
      const std::string* value = device.source->attributes.find(use_->constraints[i].attribute);
      if (value == nullptr) return false;
      // A list is for kube-scheduler to compare.
      if (value->starts_with(static_cast<char>(AttributeType::kOther))) return use_->has_baffled = true;
      return use_->constraints[i].is_distinct ? !has(values_[i], *value)
                                              : values_[i].empty() || values_[i].back() == *value;
    });
  }

  // Whether whatever can be done with one of two free devices can be done with the other.
  bool are_alike(const Pick& one, const Pick& other) const {
    const DeviceInventory::Device& a = device_of(one);
    const DeviceInventory::Device& b = device_of(other);
    if (a.source->is_shareable || b.source->is_shareable || a.counters != b.counters ||
        a.taints != b.taints || a.source->capacities != b.source->capacities)
      return false;
    return std::ranges::all_of(use_->constraints,
                               [&](const DeviceConstraint& constraint) {
                                 return value_of(a.source->attributes, constraint.attribute) ==
                                        value_of(b.source->attributes, constraint.attribute);
                               }) &&
           std::ranges::all_of(use_->requests | std::views::join, [&](const Wish& wish) {
             const std::vector<bool>& matches = allocator_->inventory_->matches(*wish.selection);
             return matches[one.device] == matches[other.device] &&
                    (wish.option.count > 0 || !matches[one.device]);
           });
  }

  bool meet(size_t request) {
    if (request == use_->requests.size()) return true;
    return std::ranges::any_of(use_->requests[request], [&](const Wish& wish) {
      Picks candidates = allocator_->candidates_for(wish);
      const size_t count = wish.option.count == 0 ? candidates.size() : wish.option.count;
      std::erase_if(candidates, [&](const Pick& pick) { return !may_take(wish, pick); });
      steps_ += static_cast<int>(candidates.size());
      const bool has_shares = wish.option.count > 1 && std::ranges::any_of(candidates, [&](const Pick& pick) {
                                return device_of(pick).source->is_shareable;
                              });
      has_met_shares_ |= has_shares;
      return count > 0 && std::ranges::count(claims_, wish.claim) + count <= kMostDevicesOfAClaim &&
             choose(request, wish, candidates, count, repeats_ && has_shares);
    });
  }

  bool choose(size_t request, const Wish& wish, std::span<const Pick> candidates, size_t count,
              bool repeats) {
    if (count == 0) return meet(request + 1);
    if (claims_.size() == kMostDevicesOfAPod) steps_ += kMostSearchSteps;
    std::vector<const Pick*> in_vain;
    for (; candidates.size() >= (repeats ? 1 : count) && ++steps_ <= kMostSearchSteps;
         candidates = candidates.subspan(1)) {
      const Pick& pick = candidates.front();
      if (!may_take(wish, pick) ||
          std::ranges::any_of(in_vain, [&](const Pick* one) { return are_alike(*one, pick); }))
        continue;
      push(wish, pick);
      if (choose(request, wish, candidates.subspan(repeats ? 0 : 1), count - 1, repeats)) return true;
      pop(wish);
      if (device_of(pick).counters.empty()) in_vain.push_back(&pick);
    }
    return false;
  }

  void push(const Wish& wish, const Pick& pick) {
    claims_.push_back(wish.claim);
    for (const size_t i : wish.option.constraints)
      values_[i].push_back(value_of(device_of(pick).source->attributes, use_->constraints[i].attribute));
    if (!wish.option.is_admin) allocator_->take(picks_.emplace_back(pick), 1);
  }

  void pop(const Wish& wish) {
    claims_.pop_back();
    for (const size_t i : wish.option.constraints) values_[i].pop_back();
    if (wish.option.is_admin) return;
    allocator_->take(picks_.back(), -1);
    picks_.pop_back();
  }

  Allocator* allocator_;
  const DeviceUse* use_;
  std::vector<std::vector<std::string_view>> values_;  // By constraint, of the devices that it covers so far.
  std::vector<size_t> claims_;                         // Of each device so far.
  Picks picks_;
  int steps_ = 0;
  bool has_met_shares_ = false;
  bool repeats_ = false;
};

Allocator::Allocator(const DeviceInventory& inventory)
    : inventory_(&inventory),
      states_(inventory.devices().size()),
      counters_(inventory.counters()),
      order_(states_.size()) {
  std::iota(order_.begin(), order_.end(), 0);
}

bool Allocator::is_free(const Pick& pick) const {
  const DeviceInventory::Device& device = inventory_->devices()[pick.device];
  const State& state = states_[pick.device];
  if (state.owners > 0 || (state.sharers > 0 && !device.source->is_shareable)) return false;
  for (size_t i = 0; i < pick.share.size(); ++i) {
    if (pick.share[i] > device.source->capacities[i].value - (state.shared.empty() ? 0 : state.shared[i]))
      return false;
  }
  return state.sharers > 0 || std::ranges::all_of(device.counters, [&](const auto& drawn) {
           return drawn.second <= counters_[drawn.first];
         });
}

void Allocator::take(const Pick& pick, int64_t times) {
  const DeviceInventory::Device& device = inventory_->devices()[pick.device];
  State& state = states_[pick.device];
  const bool was_used = state.owners + state.sharers > 0;
  (device.source->is_shareable ? state.sharers : state.owners) += times;
  state.shared.resize(pick.share.size());
  for (size_t i = 0; i < pick.share.size(); ++i)
    state.shared[i] = std::min(state.shared[i] + (times * pick.share[i]), kMaxMilli);
  if (was_used == (state.owners + state.sharers > 0)) return;
  for (const auto& [counter, amount] : device.counters)
    counters_[counter] = std::max(counters_[counter] - (times * amount), -kMaxMilli);
}

Allocator::Pick Allocator::whole(size_t device) const {
  const SliceDevice& source = *inventory_->devices()[device].source;
  Pick pick{device};
  if (source.is_shareable)
    std::ranges::transform(source.capacities, std::back_inserter(pick.share), &Capacity::value);
  return pick;
}

void Allocator::hold(const AllocatedDevice& device) {
  const std::optional<size_t> place = inventory_->find(device);
  if (!place) return;
  const SliceDevice& source = *inventory_->devices()[*place].source;
  Pick pick = whole(*place);
  if (device.share && source.is_shareable) {
    std::ranges::fill(pick.share, 0);
    for (const auto& [name, amount] : *device.share) {
      if (const Capacity* capacity = source.capacity(qualified_name(device.driver, name)))
        pick.share[capacity - source.capacities.data()] = amount;
    }
  }
  take(pick, 1);
  // It was allocated before it could be shared.
  if (!device.share && source.is_shareable) ++states_[*place].owners;
}

Allocator::Picks Allocator::candidates_for(const Wish& wish) const {
  const std::vector<bool>& matches = inventory_->matches(*wish.selection);
  Picks candidates;
  for (const size_t i : order_) {
    if (auto share = matches[i] ? share_of(inventory_->devices()[i], wish.option) : std::nullopt)
      candidates.emplace_back(i, std::move(*share));
  }
  return candidates;
}

std::optional<Allocator::Picks> Allocator::allocate(const DeviceUse& use) {
  return Search(*this, use).run();
}

Allocator::Picks Allocator::take_all_for(const DeviceUse& use) {
  Picks picks;
  for (const Wish& wish : use.requests | std::views::join) {
    for (const Pick& pick : wish.option.is_admin ? Picks() : candidates_for(wish)) {
      if (is_tolerated(inventory_->devices()[pick.device], wish.option))
        take(picks.emplace_back(whole(pick.device)), 1);
    }
  }
  return picks;
}

void Allocator::take_gpus(std::string_view resource, int64_t count) {
  for (size_t i = 0; count > 0 && i < states_.size(); ++i) {
    const DeviceInventory::Device& device = inventory_->devices()[i];
    if (!device.counts || device.gpu_resource != resource || !is_free(whole(i))) continue;
    take(whole(i), 1);
    --count;
  }
}

void Allocator::prefer_those_taken_in(const Allocator& other) {
  std::ranges::stable_partition(order_, [&](size_t i) { return !other.is_free(whole(i)); });
}

AllocatedDevice Allocator::name_of(const Pick& pick) const {
  const DeviceInventory::Device& device = inventory_->devices()[pick.device];
  AllocatedDevice named{device.slice->driver, device.slice->pool, device.source->name};
  if (!device.source->is_shareable) return named;
  ResourceList& share = named.share.emplace();
  for (size_t i = 0; i < pick.share.size(); ++i) share[device.source->capacities[i].name] = pick.share[i];
  return named;
}

bool Allocator::is_in_the_way(const AllocatedDevice& device, const DeviceUse& use) const {
  const std::optional<size_t> place = inventory_->find(device);
  if (!place) return false;
  const auto& drawn = inventory_->devices()[*place].counters;
  return std::ranges::any_of(use.requests | std::views::join, [&](const Wish& wish) {
    return std::ranges::any_of(candidates_for(wish), [&](const Pick& pick) {
      const auto counters = inventory_->devices()[pick.device].counters | std::views::keys;
      return pick.device == *place ||
             std::ranges::find_first_of(counters, drawn | std::views::keys) != counters.end();
    });
  });
}

}  // namespace rayberth
