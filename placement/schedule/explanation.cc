#include "placement/schedule/explanation.h"

#include "placement/schedule/proposal.h"
#include "placement/schedule/singles.h"

namespace rayberth {
namespace {

std::vector<DomainRoom> tree_of(const std::vector<Opening>& openings, const Strings& keys, size_t depth) {
  std::vector<DomainRoom> domains;
  if (depth == keys.size()) return domains;
  for (const auto& [name, inside] : by_domain(openings, {keys[depth]})) {
    domains.emplace_back(keys[depth], name, room_in(inside), tree_of(inside, keys, depth + 1));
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

void count_exclusions(const Cluster& cluster, const PodNeeds& pod, Explanation& explanation) {
  std::map<std::pair<Refusal, std::string>, Strings> groups;
  for (const NodeState* node : cluster.nodes()) {
    Refusal refusal = check_rules(pod.eligibility.rules, node->facts);
    if (refusal == Refusal::kNone) refusal = check_schedulable(pod.eligibility, node->node);
    if (refusal == Refusal::kNone) refusal = check_node(pod, *node);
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
std::string values_with_room(const Cluster& cluster, const PodNeeds& pod, const Exclusion& exclusion) {
  std::set<std::string> values;
  for (const std::string& name : exclusion.nodes) {
    const NodeState& node = *cluster.node(name);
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

Strings remedies_for_nodes(const Cluster& cluster, const PodNeeds& pod,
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
      const std::string values = values_with_room(cluster, pod, exclusion);
      if (!values.empty())
        remedies.push_back(fmt::format("{}; there is room on: {}", change->second, values));
      continue;
    }
    const auto large_enough = std::ranges::find_if(exclusion.nodes, [&](const std::string& name) {
      return fits(pod.request, cluster.node(name)->allocatable);
    });
    if (large_enough != exclusion.nodes.end() && !exclusion.resource.empty()) {
      remedies.push_back(fmt::format("Free some {} on a node such as {}", exclusion.resource, *large_enough));
    }
  }
  remedies.emplace_back("Add a node that matches the pod and is large enough, or lower its requests");
  return remedies;
}

std::string remedy_for(Refusal refusal) {
  static const std::map<Refusal, std::string_view> fixed = {
      {Refusal::kBadRule, "Correct the annotation"},
      {Refusal::kNeededByGang, "Add a node for the head, or lower its requests"},
      {Refusal::kNotAWorker,
       "Remove the gang and topology annotations, or run the pod in a RayCluster's worker group"},
      {Refusal::kUnplannable, "Remove that rule, or the gang and topology annotations"},
      {Refusal::kNoRayCluster, "Check that the pod's owner still exists and has this worker group"},
      {Refusal::kGangTooLarge, "Split the group, or ask the administrator to raise groups.maxSize"},
      {Refusal::kMembersMissing,
       "See why KubeRay has not created the other pods: a quota, or a scheduling gate"},
      {Refusal::kFirstGangNotBound, "Explain a pod of the first gang"},
      {Refusal::kHeadNotBound, "Explain the head pod"},
      {Refusal::kNoTopologyKey, "Correct the key, or label the nodes"}};
  const auto found = fixed.find(refusal);
  return found == fixed.end() ? "Wait" : std::string(found->second);
}

Strings remedies_for_miss(Refusal refusal, const Miss& miss, Proposal proposal) {
  if (refusal == Refusal::kNoTopologyKey) return {remedy_for(refusal)};
  const char* verb = refusal == Refusal::kLargerThanAnyDomain ? "Add" : "Free or add";
  const std::string& key = miss.layout.rules.required_topology;
  Strings remedies;
  if (miss.only_together) {
    remedies = {fmt::format("{} room on the nodes that the groups and the head compete for", verb)};
  } else {
    const std::string group = miss.group.empty() ? "" : "group " + miss.group;
    remedies = {fmt::format("{} room for {} more{}{} in {}", verb, miss.needed - miss.room,
                            group.empty() ? "" : " of ", group,
                            miss.place.starts_with("each ") ? "one " + key : miss.place)};
    if (miss.room > 0 && refusal != Refusal::kDomainFull)
      remedies.push_back(fmt::format("Shrink {} to {}", group.empty() ? "the gang" : group, miss.room));
  }
  proposal.needs.whole.rules.required_topology.clear();
  for (PodSet& set : proposal.needs.sets) set.layout.rules.required_topology.clear();
  if (!plan_gang(proposal.needs, proposal.draft, nullptr).empty())
    remedies.emplace_back("Use rayberth.io/preferred-topology in place of required-topology");
  return remedies;
}

void explain_gang(const Books& books, const PodNeeds& pod, Explanation& explanation) {
  const std::vector<Lineup> lineups =
      form_gangs(pod.cluster_uid, books.cluster, books.ledger, books.limits());
  const auto lineup =
      std::ranges::find_if(lineups, [&](const Lineup& one) { return has(one.members(), pod.uid); });
  // A pod that is gated by someone else, or is being deleted, is in none.
  explanation.reason = lineup == lineups.end() ? Reason{Refusal::kMembersMissing} : lineup->obstacle;
  if (explanation.reason.refusal != Refusal::kNone) {
    explanation.remedies = {remedy_for(explanation.reason.refusal)};
    return;
  }
  Proposal proposal = propose(books, pod.cluster_uid, lineup->parts);
  explanation.gang_size = proposal.uids.size();
  explanation.whole_cluster = lineup->key == pod.cluster_uid;
  const Nodes plan = plan_gang(proposal.needs, proposal.draft, &books.scorer);
  for (size_t i = 0; i < plan.size(); ++i) {
    explanation.plan[books.pending(proposal.uids[i]).name] = plan[i]->node.name;
    if (proposal.uids[i] == pod.uid) explanation.node = plan[i];
  }
  const Miss miss = nearest_miss(proposal.needs, proposal.draft);
  explanation.domains = tree_of(miss.openings, keys_shown(miss.layout), 0);
  explanation.domains_need = miss.needed;
  if (!plan.empty()) return;
  explanation.reason = why_unplaced(proposal.needs, books.cluster);
  explanation.nearest_miss = miss.text();
  explanation.remedies = remedies_for_miss(explanation.reason.refusal, miss, std::move(proposal));
}

}  // namespace

Explanation explain(const Books& books, const PodNeeds& pod) {
  Explanation explanation;
  count_exclusions(books.cluster, pod, explanation);
  if (is_ganged(pod, books.cluster)) {
    explain_gang(books, pod, explanation);
  } else {
    const Decision decision = decide_single(books, pod, schedulable_nodes(pod, books.cluster));
    explanation.reason = decision.reason;
    if (!decision.nodes.empty()) explanation.node = best_nodes(pod, decision.nodes, books.scorer).front();
    if (!is_about_nodes(decision.reason.refusal))
      explanation.remedies = {remedy_for(decision.reason.refusal)};
  }
  const Refusal refusal = explanation.reason.refusal;
  if (explanation.node == nullptr &&
      (is_about_nodes(refusal) || (is_from_the_planner(refusal) && explanation.fitting_nodes == 0))) {
    std::ranges::move(remedies_for_nodes(books.cluster, pod, explanation.exclusions),
                      std::back_inserter(explanation.remedies));
  }
  return explanation;
}

}  // namespace rayberth
