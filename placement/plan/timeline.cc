#include "placement/plan/timeline.h"

#include <ranges>

namespace rayberth {

Stay Timeline::stay_of(const PodEntry& pod) const {
  const AssumedPod* assumed = pod.second.pending ? cluster_->assumed(pod.first) : nullptr;
  if (assumed != nullptr) return {end_of_(pod), assumed->node, &assumed->amounts, &pod};
  return {end_of_(pod), pod.second.node, &pod.second.request(), &pod};
}

End Timeline::last_end(const Stays& stays) const {
  End last{End::By::kLimit, second_of(now_)};
  for (const Stay& stay : stays)
    last = {std::max(last.by, stay.end.by), std::max(last.second, stay.end.second)};
  return last;
}

// Nobody vouches for a time that only evictions decide, since each victim has its grace.
std::optional<Time> Timeline::latest_start(const Stays& stays) const {
  const End last = last_end(stays);
  const bool has_limits =
      std::ranges::any_of(stays, [](const Stay& stay) { return stay.end.by == End::By::kLimit; });
  return last.by == End::By::kLimit && has_limits ? last.time() : std::nullopt;
}

void Timeline::book(const PodEntry& member, const NodeState& node, const Amounts& room, End end) {
  booked_.push_back({end, &node, &rooms_.emplace_back(room), &member});
}

// Those on nodes that the gang may use, the soonest to end first.
std::vector<const Stay*> Timeline::stays_for(const GangRequest& gang) {
  const Cluster& cluster = *cluster_;
  if (!running_) {
    running_.emplace();
    Strings assumed = keys_of(cluster.assumed_pods());
    std::ranges::sort(assumed);
    for (const std::string& uid : assumed) running_->push_back(stay_of(cluster.entry(uid)));
    for (const NodeState* node : cluster.nodes()) {
      for (const PodEntry* pod : node->pods) running_->push_back(stay_of(*pod));
    }
    std::ranges::stable_sort(*running_, {}, &Stay::end);
  }
  std::vector<bool> usable;  // By NodeState::id.
  const Draft emptied(cluster, Draft::Base::kEmptied);
  for (const PodSetRequest& set : gang.sets) {
    for (const Opening& opening : openings_for(set, cluster.nodes(), emptied, nullptr)) {
      usable.resize(std::max<size_t>(usable.size(), opening.node->id + 1));
      usable[opening.node->id] = true;
    }
  }
  std::vector<const Stay*> stays;
  const auto add = [&](const Stays& more) {
    for (const Stay& stay : more) {
      if (stay.node->id < usable.size() && usable[stay.node->id]) stays.push_back(&stay);
    }
  };
  add(*running_);
  const auto middle = std::ssize(stays);
  std::ranges::stable_sort(booked_, {}, &Stay::end);
  add(booked_);
  std::ranges::inplace_merge(stays, stays.begin() + middle, {}, &Stay::end);
  return stays;
}

Timeline::Fit Timeline::first_fit(const GangRequest& gang,
                                  const std::function<bool(const PodEntry&)>& is_own) {
  Draft draft(*cluster_);
  std::vector<const Stay*> stays = stays_for(gang);
  std::erase_if(stays, [&](const Stay* stay) { return is_own(*stay->pod); });
  for (const Stay& booking : booked_) draft.add_pod(*booking.node, *booking.room);
  work_ += std::ssize(booked_) + (std::ssize(*running_) / 16);

  const size_t base = draft.mark();
  const auto plan_after = [&](size_t count) {
    const size_t before = draft.mark() - base;
    draft.roll_back(base + count);
    for (size_t i = before; i < count; ++i) draft.remove_pod(*stays[i]->node, *stays[i]->room);
    work_ += static_cast<int64_t>(std::max(before, count) - std::min(before, count)) +
             (std::ssize(gang.sets) * std::ssize(cluster_->nodes()) / 4);
    return plan_gang(gang, draft, nullptr);
  };
  // The fewest stays that must end. Most jobs need only the first few, so the search begins there.
  size_t low = 0;
  size_t high = 0;
  while (plan_after(high).empty()) {
    if (high == stays.size()) return {};
    low = high + 1;
    high = std::min((4 * high) + 1, stays.size());
  }
  const size_t count = *std::ranges::partition_point(
      std::views::iota(low, high + 1), [&](size_t some) { return some < high && plan_after(some).empty(); });
  Fit fit{plan_after(count)};
  const auto needs = requests_by_node(gang, fit.plan);

  // Those that the plan leaves room for may stay, the last to end first.
  for (const Stay* stay : stays | std::views::take(count) | std::views::reverse) {
    const auto need = needs.find(stay->node);
    if (need == needs.end()) continue;
    const size_t mark = draft.mark();
    draft.add_pod(*stay->node, *stay->room);
    if (fits(need->second, draft.free(*stay->node))) continue;
    draft.roll_back(mark);
    fit.in_the_way.push_back(*stay);
  }
  return fit;
}

}  // namespace rayberth
