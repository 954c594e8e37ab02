#include "placement/plan/gang_plan.h"

#include <numeric>
#include <unordered_set>

namespace rayberth {
namespace {

constexpr int kOrdersTried = 4;

void add_set(const PodSet& set, std::span<const NodeState* const> nodes, Draft& draft) {
  for (size_t i = 0; i < set.members.size(); ++i) draft.add_pod(*nodes[i], set.members[i].pod->request);
}

// Several sets on the same nodes.
class Packing {
 public:
  Packing(const GangNeeds& gang, const Nodes& nodes, Draft& draft, const Scorer* scorer)
      : sets_(&gang.sets),
        draft_(&draft),
        scorer_(scorer),
        order_(gang.sets.size()),
        placed_(gang.sets.size()) {
    std::vector<double> slack;
    for (const PodSet& set : gang.sets) {
      const std::vector<Opening> openings = openings_for(set, nodes, draft, nullptr);
      std::ranges::transform(openings, std::back_inserter(usable_.emplace_back()), &Opening::node);
      slack.push_back(static_cast<double>(room_in(openings)) / static_cast<double>(set.members.size()));
    }
    // The set with the least choice goes first. The head goes last, into what its workers leave.
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {}, [&](size_t i) { return std::pair(gang.sets[i].is_head, slack[i]); });
  }

  // A set that does not fit is moved to the front, and from then on sets leave each other's nodes for last.
  Nodes solve() {
    for (int attempt = 0; attempt < kOrdersTried; ++attempt) {
      const size_t mark = draft_->mark();
      const auto stuck = place_in_order(attempt > 0);
      draft_->roll_back(mark);
      if (stuck == order_.begin()) break;
      if (stuck != order_.end()) {
        std::rotate(order_.begin(), stuck, stuck + 1);
        continue;
      }
      Nodes plan;
      for (const Nodes& nodes : placed_) plan.insert(plan.end(), nodes.begin(), nodes.end());
      return plan;
    }
    return {};
  }

 private:
  using Position = std::vector<size_t>::iterator;

  // Returns the set that does not fit.
  Position place_in_order(bool yielding) {
    const NodeState* near = nullptr;
    for (auto next = order_.begin(); next != order_.end(); ++next) {
      PodSet set = (*sets_)[*next];
      if (set.layout.head == nullptr) set.layout.head = near;
      std::vector<Opening> openings = openings_for(set, usable_[*next], *draft_, scorer_);
      if (yielding) yield_to(next + 1, openings);
      const Nodes& nodes = placed_[*next] = place_set(set, openings);
      if (nodes.empty()) return next;
      add_set(set, nodes, *draft_);
      if (near == nullptr) near = nodes.front();
    }
    return order_.end();
  }

  void yield_to(Position later, std::vector<Opening>& openings) {
    constexpr int kBehindAllOthers = 1 << 20;
    std::unordered_set<const NodeState*> wanted;
    for (; later != order_.end(); ++later) wanted.insert(usable_[*later].begin(), usable_[*later].end());
    for (Opening& opening : openings)
      opening.rank.tier += wanted.contains(opening.node) ? kBehindAllOthers : 0;
  }

  const std::vector<PodSet>* sets_;
  Draft* draft_;
  const Scorer* scorer_;
  std::vector<size_t> order_;
  std::vector<Nodes> usable_;  // These two are by set.
  std::vector<Nodes> placed_;
};

// A domain in which every group can grow comes first, then the one that leaves the least over.
DomainCost cost_of(const GangNeeds& gang, const Nodes& domain, const Draft& draft) {
  int64_t spare = 0;
  for (const PodSet& set : gang.sets) {
    const int64_t left = room_in(openings_for(set, domain, draft, nullptr)) - std::ssize(set.members);
    if (left < 0) return std::nullopt;
    spare += set.is_head ? 0 : left;
  }
  int64_t shut_out = 0;
  int64_t shortfall = 0;
  for (const auto& [pod, pods] : gang.growth) {
    int64_t room = 0;
    for (const NodeState* node : domain)
      room += is_eligible(pod->eligibility, *node) ? slots(pod->request, draft.free(*node)) : 0;
    shut_out += room == 0 ? 1 : 0;
    shortfall += std::max<int64_t>(pods - room, 0);
  }
  return DomainCost({shut_out, shortfall, spare});
}

Nodes place_sets(const GangNeeds& gang, const Nodes& nodes, Draft& draft, const Scorer* scorer) {
  if (gang.sets.size() > 1) return Packing(gang, nodes, draft, scorer).solve();
  return place_set(gang.sets.front(), openings_for(gang.sets.front(), nodes, draft, scorer));
}

}  // namespace

int64_t GangNeeds::size() const {
  int64_t pods = 0;
  for (const PodSet& set : sets) pods += std::ssize(set.members);
  return pods;
}

Nodes plan_gang(const GangNeeds& gang, Draft& draft, const Scorer* scorer) {
  const Nodes& nodes = draft.cluster().nodes();
  if (!gang.whole.rules.has_domain()) return place_sets(gang, nodes, draft, scorer);
  Nodes plan;
  search_domains(
      gang.whole, nodes, [&](const Nodes& domain) { return cost_of(gang, domain, draft); },
      [&](const Nodes& domain) {
        plan = place_sets(gang, domain, draft, scorer);
        return !plan.empty();
      });
  return plan;
}

void add_gang(const GangNeeds& gang, const Nodes& plan, Draft& draft) {
  std::span nodes(plan);
  for (const PodSet& set : gang.sets) {
    add_set(set, nodes, draft);
    nodes = nodes.subspan(set.members.size());
  }
}

}  // namespace rayberth
