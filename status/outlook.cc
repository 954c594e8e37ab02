#include "status/outlook.h"

#include <ranges>

#include "placement/policy/runtime.h"
#include "placement/schedule/backfill.h"

namespace rayberth {
namespace {

using By = End::By;

int64_t second_of(Time time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

// Of a gang that starts then.
End end_of(const Books& books, const Gang& gang, End start) {
  const Limit& limit = gang.limit;
  if (limit.is_declared()) {
    const int64_t end = limit.deadline == Time::max() ? start.second + limit.declared.count()
                                                      : std::max(start.second, second_of(limit.deadline));
    return {std::max(start.by, By::kLimit), end + limit.lingers.count(), limit.lingers.count()};
  }
  return {std::max(start.by, limit.endless ? By::kNever : By::kNoLimit),
          start.second + books.config.placement.queue.default_runtime.count()};
}

End last_end(const std::vector<Stay>& stays, Time now) {
  End last{By::kLimit, second_of(now)};
  for (const Stay& stay : stays)
    last = {std::max(last.by, stay.end.by), std::max(last.second, stay.end.second)};
  return last;
}

// Nobody vouches for a time that only evictions decide, since each victim has its grace.
std::optional<Time> start_after(const std::vector<Stay>& stays, Time now) {
  const End last = last_end(stays, now);
  const bool has_limits =
      std::ranges::any_of(stays, [](const Stay& stay) { return stay.end.by == By::kLimit; });
  return last.by == By::kLimit && has_limits ? last.time() : std::nullopt;
}

// Frees more and more of some stays' room in a draft.
class Thaw {
 public:
  Thaw(const std::vector<const Stay*>& stays, Draft& draft)
      : stays_(&stays), draft_(&draft), base_(draft.mark()) {}

  // Returns how many moves it took.
  size_t free_first(size_t count) {
    const size_t before = draft_->mark() - base_;
    draft_->roll_back(base_ + count);
    for (size_t i = before; i < count; ++i) draft_->remove_pod(*(*stays_)[i]->node, *(*stays_)[i]->room);
    return std::max(before, count) - std::min(before, count);
  }

 private:
  const std::vector<const Stay*>* stays_;
  Draft* draft_;
  size_t base_;
};

}  // namespace

End end_of(const Books& books, const PodState& pod, Time now) {
  if (pod.deleting)
    return {is_leaving(pod, now) ? By::kLimit : By::kNever, std::max<int64_t>(pod.gone_by, second_of(now))};
  const Limit limit = limit_of(pod, books.cluster);
  const int64_t start = pod.started_at > 0 ? pod.started_at : second_of(now);
  const int64_t end = second_of(limit.end(Time(std::chrono::seconds(start))));
  if (has_overrun(pod, books.cluster, now)) return {By::kOverrun, end};
  if (limit.is_declared()) return {By::kLimit, end + limit.lingers.count(), limit.lingers.count()};
  return {limit.endless ? By::kNever : By::kNoLimit,
          start + books.config.placement.queue.default_runtime.count()};
}

Outlook::Outlook(const Books& books, Time now, int64_t budget) : books_(&books), now_(now), budget_(budget) {
  for (const Gang* gang : books.roster.granted()) {
    const End end = end_of(books, *gang, {By::kLimit, second_of(now)});
    for (const std::string& uid : gang->members) {
      if (const Promise* promise = books.ledger.find(uid))
        promised_.push_back({end, promise->node, &promise->amounts, nullptr, gang});
    }
  }
  for (const Reservation& reservation : books.reservations) {
    const Gang* gang = books.roster.gang_of(reservation.member);
    if (gang == nullptr || gang->is_granted()) continue;
    const Prospect& prospect = reservers_[gang] = follow(reservation);
    for (const Claim& claim : reservation.claims)
      lay_claim(*gang, *books.cluster.node(claim.node_name), claim.amounts,
                last_end(prospect.in_the_way, now));
  }
}

void Outlook::lay_claim(const Gang& gang, const NodeState& node, const Amounts& room, End start) {
  claimed_.push_back({end_of(*books_, gang, start), &node, &rooms_.emplace_back(room), nullptr, &gang});
}

Prospect Outlook::follow(const Reservation& reservation) const {
  const Books& books = *books_;
  Prospect prospect;
  const auto add = [&](const std::string& uid, bool is_victim) {
    const PodEntry& entry = *books.cluster.pods().find(uid);
    const PodState& pod = entry.second;
    End end = end_of(books, pod, now_);
    if (!pod.deleting && (is_victim || end_of(books, pod, reservation.preemptor, now_) == Time()))
      end = {By::kEviction};
    prospect.in_the_way.push_back({end, pod.node, &pod.request(), &entry});
  };
  for (const std::string& uid : reservation.awaited) add(uid, false);
  for (const auto& [uid, victim] : reservation.victims) add(uid, true);
  // A review takes no account of how long pods that are only promised will stay.
  for (const Stay& stay : promised_) {
    const auto claim = std::ranges::find(reservation.claims, stay.node->node.name, &Claim::node_name);
    if (claim != reservation.claims.end() &&
        !fits(claim->amounts, with(stay.node->free, coming_free(books, reservation, *stay.node, now_))))
      prospect.in_the_way.push_back(stay);
  }
  // It evicts a pod that overruns as soon as nothing else keeps it waiting.
  std::vector<Stay> decisive = prospect.in_the_way;
  if (books.roster.gang_of(reservation.member)->evicts_as) {
    std::erase_if(decisive, [&](const Stay& stay) {
      return stay.end.by == By::kOverrun && stay.pod->second.priority <= -reservation.standing.lowness &&
             !is_shielded(stay.pod->second, reservation.preemptor, books.cluster) &&
             books.cluster.budgets_of(*stay.pod->second.traits).empty();
    });
  }
  prospect.starts_by = start_after(decisive, now_);
  return prospect;
}

// Those on nodes that the gang may use, the soonest to end first.
std::vector<const Stay*> Outlook::stays_for(const GangRequest& needs) {
  const Cluster& cluster = books_->cluster;
  if (!running_) {
    running_ = promised_;
    for (const NodeState* node : cluster.nodes()) {
      for (const PodEntry* pod : node->pods)
        running_->push_back({end_of(*books_, pod->second, now_), node, &pod->second.request(), pod});
    }
    std::ranges::stable_sort(*running_, {}, &Stay::end);
  }
  std::vector<bool> usable;  // By NodeState::id.
  const Draft emptied(cluster, Draft::Base::kEmptied);
  for (const PodSetRequest& set : needs.sets) {
    for (const Opening& opening : openings_for(set, cluster.nodes(), emptied, nullptr)) {
      usable.resize(std::max<size_t>(usable.size(), opening.node->id + 1));
      usable[opening.node->id] = true;
    }
  }
  std::vector<const Stay*> stays;
  const auto add = [&](const std::vector<Stay>& more) {
    for (const Stay& stay : more) {
      if (stay.node->id < usable.size() && usable[stay.node->id]) stays.push_back(&stay);
    }
  };
  add(*running_);
  const auto middle = std::ssize(stays);
  std::ranges::stable_sort(claimed_, {}, &Stay::end);
  add(claimed_);
  std::ranges::inplace_merge(stays, stays.begin() + middle, {}, &Stay::end);
  return stays;
}

Prospect Outlook::search(const Gang& gang) {
  Proposal proposal = propose(*books_, gang);
  Draft& draft = proposal.draft;
  draft.roll_back(0);  // Room that is kept for a nominated pod is among the promises and claims.
  const std::vector<const Stay*> stays = stays_for(proposal.needs);
  for (const Stay& claim : claimed_) draft.add_pod(*claim.node, *claim.room);
  budget_ -= std::ssize(claimed_) + (std::ssize(*running_) / 16);

  Thaw thaw(stays, draft);
  const auto plan_after = [&](size_t count) {
    budget_ -= static_cast<int64_t>(thaw.free_first(count)) +
               (std::ssize(proposal.needs.sets) * std::ssize(books_->cluster.nodes()) / 4);
    return plan_gang(proposal.needs, draft, nullptr);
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
  const auto needs = requests_by_node(proposal.needs, plan_after(count));

  // Those that the plan leaves room for may stay, the last to end first.
  Prospect prospect;
  for (const Stay* stay : stays | std::views::take(count) | std::views::reverse) {
    const auto need = needs.find(stay->node);
    if (need == needs.end()) continue;
    const size_t mark = draft.mark();
    draft.add_pod(*stay->node, *stay->room);
    if (fits(need->second, draft.free(*stay->node))) continue;
    draft.roll_back(mark);
    prospect.in_the_way.push_back(*stay);
  }
  prospect.starts_by = start_after(prospect.in_the_way, now_);
  if (const End start = last_end(prospect.in_the_way, now_); start.by != By::kNever) {
    for (const auto& [node, room] : needs) lay_claim(gang, *node, room, start);
  }
  return prospect;
}

std::optional<Prospect> Outlook::prospect_of(const Gang& gang) {
  if (const auto found = reservers_.find(&gang); found != reservers_.end()) return found->second;
  if (budget_ <= 0) return std::nullopt;
  return search(gang);
}

void Outlook::add_claims(const Reservation& reservation, Prospect& prospect) const {
  const Gang* gang = books_->roster.gang_of(reservation.member);
  if (gang == nullptr || std::ranges::count(prospect.in_the_way, gang, &Stay::gang) > 0) return;
  std::ranges::copy_if(claimed_, std::back_inserter(prospect.in_the_way),
                       [&](const Stay& claim) { return claim.gang == gang; });
}

}  // namespace rayberth
