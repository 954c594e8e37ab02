#include "placement/plan/gang_plan.h"

#include <numeric>
#include <unordered_set>

namespace rayberth {
namespace {

constexpr int kOrdersTried = 4;

void add_set(const PodSetRequest& set, std::span<const NodeState* const> nodes, Draft& draft) {
  for (size_t i = 0; i < set.members.size(); ++i) draft.add_pod(*nodes[i], set.members[i].pod->request);
}

// Where some sets are to go.
struct Place {
  const Nodes& domain;
  const Nodes& for_leader;  // All that the required rules allow.
};

// A leader keeps off spot and GPU nodes even if that takes it out of a domain that is only preferred.
std::vector<Opening> openings_of_leader(const PodSetRequest& leader, const Place& place, const Draft& draft,
                                        const Scorer* scorer) {
  std::vector<Opening> openings = openings_for(leader, place.for_leader, draft, scorer);
  if (openings.empty()) return openings;
  const int least =
      std::ranges::min(openings, {}, [](const Opening& one) { return one.rank.tier; }).rank.tier;
  std::erase_if(openings, [&](const Opening& one) { return one.rank.tier > least; });
  const NodeIds inside = ids_of(place.domain);
  const auto is_outside = [&](const Opening& one) {
    return !std::ranges::binary_search(inside, one.node->id);
  };
  if (!std::ranges::all_of(openings, is_outside)) std::erase_if(openings, is_outside);
  return openings;
}

// Several sets on the same nodes.
class Packing {
 public:
  Packing(const GangRequest& gang, const Place& place, Draft& draft, const Scorer* scorer)
      : sets_(&gang.sets),
        place_(&place),
        draft_(&draft),
        scorer_(scorer),
        order_(gang.sets.size()),
        placed_(gang.sets.size()) {
    std::vector<double> slack;
    for (const PodSetRequest& set : gang.sets) {
      const std::vector<Opening> openings = openings_for(set, place.domain, draft, nullptr);
      std::ranges::transform(openings, std::back_inserter(usable_.emplace_back()), &Opening::node);
      slack.push_back(static_cast<double>(room_in(openings)) / static_cast<double>(set.members.size()));
    }
    // The set with the least choice goes first. The leader goes last, into what its workers leave.
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {},
                             [&](size_t i) { return std::pair(gang.sets[i].is_leader, slack[i]); });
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
      PodSetRequest set = (*sets_)[*next];
      if (set.layout.leader == nullptr) set.layout.leader = near;
      // A leader that the workers have left no room must take whichever node they can do without.
      std::vector<Opening> openings = set.is_leader && next + 1 == order_.end()
                                          ? openings_of_leader(set, *place_, *draft_, scorer_)
                                          : openings_for(set, usable_[*next], *draft_, scorer_);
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

  const std::vector<PodSetRequest>* sets_;
  const Place* place_;
  Draft* draft_;
  const Scorer* scorer_;
  std::vector<size_t> order_;
  std::vector<Nodes> usable_;  // These two are by set.
  std::vector<Nodes> placed_;
};

// The domains, at the preferred level and each wider one, that have a good node for the gang's leader.
using LeaderDomains = std::vector<std::pair<Level, std::map<std::string, int64_t>>>;

LeaderDomains domains_for_leader(const GangRequest& gang, const Nodes& nodes, const Draft& draft,
                                 const Scorer* scorer) {
  LeaderDomains domains;
  const auto leader = std::ranges::find_if(gang.sets, &PodSetRequest::is_leader);
  if (leader == gang.sets.end() || scorer == nullptr || gang.whole.preferred().empty()) return domains;
  Nodes good;
  std::ranges::transform(openings_of_leader(*leader, {nodes, nodes}, draft, scorer), std::back_inserter(good),
                         &Opening::node);
  for (Level level = gang.whole.preferred(); !level.empty(); level.pop_back())
    domains.emplace_back(level, count_by_domain(good, level));
  return domains;
}

// The domain nearest to such a node comes first, then one in which every group can grow, and then the one
// that leaves the least over.
DomainCost cost_of(const GangRequest& gang, const Nodes& domain, const LeaderDomains& for_leader,
                   const Draft& draft) {
  int64_t spare = 0;
  for (const PodSetRequest& set : gang.sets) {
    const int64_t left = room_in(openings_for(set, domain, draft, nullptr)) - std::ssize(set.members);
    if (set.is_leader) continue;
    if (left < 0) return std::nullopt;
    spare += left;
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
  const int64_t distance = std::ranges::count_if(for_leader, [&](const auto& level) {
    return std::ranges::none_of(
        domain, [&](const NodeState* node) { return level.second.contains(domain_of(*node, level.first)); });
  });
  return DomainCost({distance, shut_out, shortfall, spare});
}

Nodes place_sets(const GangRequest& gang, const Place& place, Draft& draft, const Scorer* scorer) {
  if (gang.sets.size() > 1) return Packing(gang, place, draft, scorer).solve();
  const PodSetRequest& set = gang.sets.front();
  return place_set(set, set.is_leader ? openings_of_leader(set, place, draft, scorer)
                                      : openings_for(set, place.domain, draft, scorer));
}

}  // namespace

int64_t GangRequest::size() const {
  int64_t pods = 0;
  for (const PodSetRequest& set : sets) pods += std::ssize(set.members);
  return pods;
}

Nodes plan_gang(const GangRequest& gang, Draft& draft, const Scorer* scorer) {
  return plan_gang(gang, draft.cluster().nodes(), draft, scorer);
}

Nodes plan_gang(const GangRequest& gang, const Nodes& nodes, Draft& draft, const Scorer* scorer) {
  if (scorer != nullptr && !draft.cluster().troubled_nodes().empty()) {
    Nodes sound = nodes;
    if (std::erase_if(sound, std::mem_fn(&NodeState::suspect)) > 0) {
      if (Nodes plan = plan_gang(gang, sound, draft, scorer); !plan.empty()) return plan;
    }
  }
  if (!gang.whole.rules.has_domain()) return place_sets(gang, {nodes, nodes}, draft, scorer);
  const Level required = gang.whole.required();
  std::map<std::string, Nodes> scopes;
  if (std::ranges::any_of(gang.sets, &PodSetRequest::is_leader)) scopes = nodes_by_domain(nodes, required);
  const LeaderDomains for_leader = domains_for_leader(gang, nodes, draft, scorer);
  Nodes plan;
  search_domains(
      gang.whole, nodes, [&](const Nodes& domain) { return cost_of(gang, domain, for_leader, draft); },
      [&](const Nodes& domain) {
        plan = place_sets(gang, {domain, scopes[domain_of(*domain.front(), required)]}, draft, scorer);
        return !plan.empty();
      });
  return plan;
}

std::map<const NodeState*, Amounts> requests_by_node(const GangRequest& gang, const Nodes& plan) {
  std::map<const NodeState*, Amounts> amounts;
  auto node = plan.begin();
  for (const PodSetRequest& set : gang.sets) {
    for (const PodRequest& member : set.members) amounts[*node++].add(member.pod->request);
  }
  return amounts;
}

void add_gang(const GangRequest& gang, const Nodes& plan, Draft& draft) {
  std::span nodes(plan);
  for (const PodSetRequest& set : gang.sets) {
    add_set(set, nodes, draft);
    nodes = nodes.subspan(set.members.size());
  }
}

}  // namespace rayberth
