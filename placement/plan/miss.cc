#include "placement/plan/miss.h"

namespace rayberth {
namespace {

Layout effective_layout(const PodSetRequest& set, const Togetherness& whole) {
  Layout layout = set.layout;
  if (layout.rules.required_topology.empty() && !whole.rules.required_topology.empty()) {
    layout.rules.required_topology = whole.rules.required_topology;
    layout.anchors = whole.anchors;
  }
  return layout;
}

Miss miss_of(const PodSetRequest& set, const Togetherness& whole, const Draft& draft) {
  Miss miss;
  miss.needed = std::ssize(set.members);
  miss.layout = effective_layout(set, whole);
  miss.openings = openings_for(set, draft.cluster().nodes(), draft, nullptr);
  const std::string& key = miss.layout.rules.required_topology;
  int64_t most_slots = 0;
  if (key.empty()) {
    miss.place = "the cluster";
    miss.room = capacity_for(miss.layout, miss.openings);
    most_slots = room_in(miss.openings);
  } else {
    const std::string fixed = miss.layout.fixed_domain();
    miss.domain = fixed;
    miss.place = fixed.empty() ? "each " + key : fmt::format("{} {}", key, fixed);
    for (const auto& [name, openings] : by_domain(miss.openings, miss.layout.required())) {
      if (!fixed.empty() && name != fixed) continue;
      most_slots = std::max(most_slots, room_in(openings));
      if (const int64_t room = capacity_for(miss.layout, openings); room > miss.room) {
        miss.place = fmt::format("{} {}", key, name);
        miss.domain = name;
        miss.room = room;
      }
    }
  }
  miss.least_missing = std::max<int64_t>(miss.needed - most_slots, 1);
  return miss;
}

std::string describe(const GangRequest& gang) {
  std::string text = fmt::format("{} pods", gang.size());
  if (gang.sets.size() > 1 && gang.whole.is_cluster) text += kOfTheWholeWorkload;
  const GroupRules rules =
      gang.sets.size() > 1 ? gang.whole.rules : effective_layout(gang.sets[0], gang.whole).rules;
  if (!rules.required_topology.empty()) text += " in one " + rules.required_topology;
  if (!rules.replica_topology.empty()) text += ", each replica in one " + rules.replica_topology;
  return text;
}

// Taints are passed over, since a node is tainted for being closed.
bool is_kept_off_a_closed_node(const GangRequest& gang, const Cluster& cluster) {
  return std::ranges::any_of(cluster.nodes(), [&](const NodeState* node) {
    return node->closing && std::ranges::any_of(gang.sets, [&](const PodSetRequest& set) {
             const PodShape& pod = *set.members.front().pod;
             return check_open(pod.eligibility, *node) != Refusal::kNone &&
                    check_rules(pod.eligibility, *node) == Refusal::kNone &&
                    pod.eligibility.constraint.matches(node->node.name, node->node.labels) &&
                    fits(pod.request, node->allocatable);
           });
  });
}

}  // namespace

std::map<std::string, std::vector<Opening>> by_domain(const std::vector<Opening>& openings,
                                                      const Level& level) {
  std::map<std::string, std::vector<Opening>> domains;
  for (const Opening& opening : openings) domains[domain_of(*opening.node, level)].push_back(opening);
  domains.erase("");
  return domains;
}

std::string Miss::text() const {
  if (only_together) return "each group fits by itself, but not all of them together";
  return fmt::format("{} fits {} of {}{}", place, room, needed, group.empty() ? "" : " of group " + group);
}

Miss nearest_miss(const GangRequest& gang, const Draft& draft) {
  Miss worst;
  int64_t least_missing = 1;
  for (const PodSetRequest& set : gang.sets) {
    Miss miss = miss_of(set, gang.whole, draft);
    if (gang.sets.size() > 1) miss.group = set.name;
    least_missing = std::max(least_missing, miss.least_missing);
    if (worst.needed == 0 || miss.needed - miss.room > worst.needed - worst.room) worst = std::move(miss);
  }
  worst.least_missing = least_missing;
  worst.only_together = gang.sets.size() > 1 && worst.room >= worst.needed;
  worst.room = std::min(worst.room, worst.needed - 1);
  return worst;
}

Reason why_unplaced(const GangRequest& gang, const Cluster& cluster, bool fits_when_empty) {
  std::vector<const Togetherness*> all = {&gang.whole};
  for (const PodSetRequest& set : gang.sets) all.push_back(&set.layout);
  for (const Togetherness* together : all) {
    for (const std::string& key : {together->rules.required_topology, together->rules.replica_topology}) {
      if (!key.empty() && !any_node_has(cluster, key)) return {Refusal::kNoTopologyKey, key};
    }
  }
  for (const Togetherness* together : all) {
    if (const std::string domain = together->fixed_domain(); !domain.empty())
      return {Refusal::kDomainFull, fmt::format("{} {}", together->rules.required_topology, domain)};
  }
  Draft emptied(cluster, Draft::Base::kEmptied);
  if (fits_when_empty || !plan_gang(gang, emptied, nullptr).empty())
    return {Refusal::kNoDomainHasRoom, describe(gang)};
  return {Refusal::kLargerThanAnyDomain,
          describe(gang).append(is_kept_off_a_closed_node(gang, cluster) ? kWithoutClosedNodes : "")};
}

}  // namespace rayberth
