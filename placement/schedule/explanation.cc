#include "placement/schedule/explanation.h"

#include <set>

namespace rayberth {
namespace {

std::map<std::string, std::vector<Opening>> by_domain(const std::vector<Opening>& openings,
                                                      const Level& level) {
  std::map<std::string, std::vector<Opening>> domains;
  for (const Opening& opening : openings) domains[domain_of(opening.node->node, level)].push_back(opening);
  domains.erase("");
  return domains;
}

struct Miss {
  std::string place;
  int64_t room = 0;
  int64_t needed = 0;
};

Miss find_miss(const Decision& decision) {
  const Layout& layout = decision.gang.layout;
  const std::string& key = layout.rules.required_topology;
  Miss miss{"the cluster", 0, std::ssize(decision.gang.members)};
  if (key.empty()) {
    miss.room = std::min(capacity_for(layout, decision.openings), miss.needed - 1);
    return miss;
  }
  const std::string fixed = fixed_domain(layout);
  miss.place = fixed.empty() ? "each " + key : fmt::format("{} {}", key, fixed);
  for (const auto& [name, openings] : by_domain(decision.openings, level_of(key, layout.hierarchy))) {
    const int64_t room = std::min(capacity_for(layout, openings), miss.needed - 1);
    if (room > miss.room && (fixed.empty() || name == fixed))
      miss = {fmt::format("{} {}", key, name), room, miss.needed};
  }
  return miss;
}

std::vector<DomainRoom> tree_of(const std::vector<Opening>& openings, const Strings& keys, size_t depth) {
  std::vector<DomainRoom> domains;
  if (depth == keys.size()) return domains;
  for (const auto& [name, inside] : by_domain(openings, {keys[depth]})) {
    DomainRoom& domain = domains.emplace_back(keys[depth], name, 0, tree_of(inside, keys, depth + 1));
    for (const Opening& opening : inside) domain.room += opening.room;
  }
  std::ranges::stable_sort(domains, std::greater(), &DomainRoom::room);
  return domains.empty() ? tree_of(openings, keys, depth + 1) : domains;
}

// The levels down to those that the pod names.
Strings keys_shown(const Layout& layout) {
  Strings keys;
  for (const std::string& named :
       {layout.rules.required_topology, layout.rules.preferred_topology, layout.rules.replica_topology}) {
    for (const std::string& key : level_of(named, layout.hierarchy)) {
      if (!has(keys, key)) keys.push_back(key);
    }
  }
  return keys.empty() ? layout.hierarchy : keys;
}

void count_exclusions(const Engine& engine, const PodNeeds& pod, Explanation& explanation) {
  std::map<std::pair<Refusal, std::string>, Strings> groups;
  for (const NodeState* node : engine.cluster().nodes()) {
    Refusal refusal = check_rules(pod.eligibility.rules, node->facts);
    if (refusal == Refusal::kNone) refusal = check_schedulable(pod.eligibility, node->node);
    if (refusal == Refusal::kNone) refusal = engine.check_node(pod, pod.request, *node);
    if (refusal == Refusal::kNone) {
      ++explanation.fitting_nodes;
    } else {
      groups[{refusal, refusal == Refusal::kNoRoom ? join(lacking(pod.request, node->free), ", ") : ""}]
          .push_back(node->node.name);
    }
  }
  for (auto& [key, nodes] : groups)
    explanation.exclusions.push_back({key.first, key.second, std::move(nodes)});
}

// What the nodes with room for the pod have, under a rule that excludes them.
std::string values_with_room(const Engine& engine, const PodNeeds& pod, const Exclusion& exclusion) {
  std::set<std::string> values;
  for (const std::string& name : exclusion.nodes) {
    const NodeState& node = *engine.cluster().node(name);
    if (!fits(pod.request, node.free)) continue;
    const NodeFacts& facts = node.facts;
    const std::map<Refusal, std::string> value = {
        {Refusal::kMarketType, facts.location.market_type},
        {Refusal::kZone, facts.location.zone},
        {Refusal::kRegion, facts.location.region},
        {Refusal::kGpuModel, facts.gpu_model},
        {Refusal::kGpuMemory,
         facts.gpu_memory_mib > 0 ? fmt::format("{}Gi", facts.gpu_memory_mib / 1024) : ""}};
    const auto found = value.find(exclusion.refusal);
    values.insert(found == value.end() ? name : found->second);
  }
  Strings shown(values.begin(), values.end());
  shown.resize(std::min<size_t>(shown.size(), 5));
  std::ranges::replace(shown, std::string(), std::string("unknown"));
  return join(shown, ", ");
}

Strings remedies_for_nodes(const Engine& engine, const PodNeeds& pod,
                           const std::vector<Exclusion>& exclusions) {
  static const std::map<Refusal, std::string_view> changes = {
      {Refusal::kCordoned, "Uncordon a node"},
      {Refusal::kTaint, "Tolerate a node's taints"},
      {Refusal::kNodeAffinity, "Widen the node selector or affinity"},
      {Refusal::kMarketType, "Widen rayberth.io/market-type"},
      {Refusal::kZone, "Widen rayberth.io/zone"},
      {Refusal::kRegion, "Widen rayberth.io/region"},
      {Refusal::kGpuModel, "Widen rayberth.io/gpu-model"},
      {Refusal::kGpuMemory, "Lower rayberth.io/gpu-memory"}};
  Strings remedies;
  for (const Exclusion& exclusion : exclusions) {
    if (const auto change = changes.find(exclusion.refusal); change != changes.end()) {
      const std::string values = values_with_room(engine, pod, exclusion);
      if (!values.empty())
        remedies.push_back(fmt::format("{}; there is room on: {}", change->second, values));
      continue;
    }
    const auto large_enough = std::ranges::find_if(exclusion.nodes, [&](const std::string& name) {
      return fits(pod.request, engine.cluster().node(name)->allocatable);
    });
    if (large_enough != exclusion.nodes.end() && !exclusion.resource.empty()) {
      remedies.push_back(fmt::format("Free some {} on a node such as {}", exclusion.resource, *large_enough));
    }
  }
  remedies.emplace_back("Add a node that matches the pod and is large enough, or lower its requests");
  return remedies;
}

Strings remedies_for_gang(const Decision& decision) {
  static const std::map<Refusal, std::string_view> fixed = {
      {Refusal::kBadRule, "Correct the annotation in the pod template"},
      {Refusal::kNotAWorker,
       "Remove the gang and topology annotations, or run the pod in a RayCluster's worker group"},
      {Refusal::kUnplannable, "Remove that rule, or the gang and topology annotations"},
      {Refusal::kNoRayCluster, "Check that the pod's owner still exists and has this worker group"},
      {Refusal::kGangTooLarge, "Split the group, or ask the administrator to raise groups.maxSize"},
      {Refusal::kMembersMissing,
       "See why KubeRay has not created the other pods: a quota, or a scheduling gate"},
      {Refusal::kHeadNotBound, "Explain the head pod"},
      {Refusal::kNoTopologyKey, "Correct the key, or label the nodes"}};
  if (const auto found = fixed.find(decision.refusal); found != fixed.end())
    return {std::string(found->second)};
  if (!is_from_the_planner(decision.refusal)) return {"Wait"};
  const Miss miss = find_miss(decision);
  const GroupRules& rules = decision.gang.layout.rules;
  Strings remedies = {fmt::format(
      "{} room for {} more in {}", decision.refusal == Refusal::kLargerThanAnyDomain ? "Add" : "Free or add",
      miss.needed - miss.room,
      miss.place.starts_with("each ") ? "one " + rules.required_topology : miss.place)};
  if (miss.room > 0 && decision.refusal != Refusal::kDomainFull)
    remedies.push_back(fmt::format("Shrink the gang to {}", miss.room));
  Layout relaxed = decision.gang.layout;
  relaxed.rules.required_topology.clear();
  if (!rules.required_topology.empty() && !lay_out(relaxed, decision.openings).empty()) {
    remedies.emplace_back("Use rayberth.io/preferred-topology in place of required-topology");
  }
  return remedies;
}

}  // namespace

std::string nearest_miss(const Decision& decision) {
  if (decision.gang.members.empty() || !is_from_the_planner(decision.refusal)) return "";
  const Miss miss = find_miss(decision);
  return fmt::format("{} fits {} of {}", miss.place, miss.room, miss.needed);
}

Explanation explain(Engine& engine, const PodNeeds& pod, Time now) {
  Explanation explanation{.decision = engine.assess(pod, engine.schedulable_nodes(pod), now)};
  Decision& decision = explanation.decision;
  count_exclusions(engine, pod, explanation);
  explanation.nearest_miss = nearest_miss(decision);
  explanation.domains = tree_of(decision.openings, keys_shown(decision.gang.layout), 0);
  if (!decision.nodes.empty()) return explanation;
  const bool about_nodes = !is_about_the_gang(decision.refusal) && decision.refusal != Refusal::kBadRule;
  if (!about_nodes) explanation.remedies = remedies_for_gang(decision);
  if (about_nodes || (is_from_the_planner(decision.refusal) && explanation.fitting_nodes == 0)) {
    std::ranges::move(remedies_for_nodes(engine, pod, explanation.exclusions),
                      std::back_inserter(explanation.remedies));
  }
  return explanation;
}

}  // namespace rayberth
