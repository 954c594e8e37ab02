#include "placement/reporting/explanation.h"

#include "labels/gpu_rules.h"
#include "placement/actions/allocate_pod.h"
#include "placement/actions/proposal.h"
#include "placement/policy/maintenance.h"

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

// Takes the room that is reserved against a waiting gang out of the draft.
void heed_reservations(const Snapshot& view, const Gang* gang, Draft& draft, Time now) {
  if (gang != nullptr && !gang->is_granted())
    view.reservations.keep_off(view.reservations.against(*gang, now), draft, now);
}

// The room that is open to the pod, with that of its own gang's assumed pods.
Draft room_for(const Snapshot& view, const PodNeeds& pod, const Gang* gang, Time now) {
  if (gang == nullptr) return Draft(view.cluster);
  Draft draft = draft_for(view, pod, gang->spec.parts);
  for (const std::string& uid : gang->members) {
    if (const AssumedPod* assumed = view.cluster.assumed(uid))
      draft.remove_pod(*assumed->node, assumed->amounts);
  }
  heed_reservations(view, gang, draft, now);
  return draft;
}

void count_exclusions(const Draft& open, const PodNeeds& pod, const Strings& members,
                      Explanation& explanation) {
  const NodeIds outlasted = ids_of(outlasted_by(members, open.cluster()));
  std::map<std::pair<Refusal, std::string>, Strings> groups;
  for (const NodeState* node : open.cluster().nodes()) {
    Refusal refusal = check_rules(pod.eligibility, *node);
    if (refusal == Refusal::kNone) refusal = check_open(pod.eligibility, *node);
    if (refusal == Refusal::kNone) refusal = check_schedulable(pod.eligibility, node->node);
    if (refusal == Refusal::kNone && std::ranges::binary_search(outlasted, node->id))
      refusal = Refusal::kMaintenance;
    if (refusal == Refusal::kNone) refusal = check_node(pod, *node);
    const bool has_room = fits(pod.request, open.free(*node));
    if (refusal == Refusal::kReserved && has_room) refusal = Refusal::kNone;
    if (refusal == Refusal::kNone && !has_room) refusal = Refusal::kKeptForGang;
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
    const NodeFacts facts = facts_of_claimed_gpu(pod.eligibility, node).value_or(node.facts);
    const int64_t memory_mib = gpu_memory_for(pod.eligibility.rules, facts);
    const std::string memory =
        memory_mib % 1024 == 0 ? fmt::format("{}Gi", memory_mib / 1024) : fmt::format("{}Mi", memory_mib);
    const std::map<Refusal, std::string> value = {{Refusal::kMarketType, facts.location.market_type},
                                                  {Refusal::kZone, facts.location.zone},
                                                  {Refusal::kRegion, facts.location.region},
                                                  {Refusal::kGpuModel, facts.gpu_model},
                                                  {Refusal::kGpuMemory, memory_mib > 0 ? memory : ""}};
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
      {Refusal::kMaintenance, "Declare a rayberth.io/max-runtime that ends before the maintenance"},
      {Refusal::kUnhealthy, "Mend a node"},
      {Refusal::kQuarantined, "Mend a node, then cordon and uncordon it"},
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

Strings remedies_for_miss(Refusal refusal, const Miss& miss, Proposal proposal) {
  if (refusal == Refusal::kNoTopologyKey) return {std::string(remedy_for(refusal))};
  const char* verb = refusal == Refusal::kLargerThanAnyDomain ? "Add" : "Free or add";
  const std::string& key = miss.layout.rules.required_topology;
  Strings remedies;
  if (miss.only_together) {
    remedies = {fmt::format("{} room on the nodes that the groups{} compete for", verb,
                            proposal.needs.whole.is_cluster ? " and the head" : "")};
  } else {
    const std::string group = miss.group.empty() ? "" : "group " + miss.group;
    remedies = {fmt::format("{} room for {} more{}{} in {}", verb, miss.needed - miss.room,
                            group.empty() ? "" : " of ", group,
                            miss.place.starts_with("each ") ? "one " + key : miss.place)};
    if (miss.room > 0 && refusal != Refusal::kDomainFull)
      remedies.push_back(fmt::format("Shrink {} to {}", group.empty() ? "the gang" : group, miss.room));
  }
  proposal.needs.whole.rules.required_topology.clear();
  for (PodSetRequest& set : proposal.needs.sets) set.layout.rules.required_topology.clear();
  if (!plan_gang(proposal.needs, proposal.draft, nullptr).empty())
    remedies.emplace_back("Use rayberth.io/preferred-topology in place of required-topology");
  return remedies;
}

// The longest limit under which the gang could backfill enough of the reservations that it must keep off.
void suggest_a_limit(const Snapshot& view, const Gang& gang, Time now, Strings& remedies) {
  ReservationSet against = view.reservations.against(gang, now);
  std::multimap<Time, size_t, std::greater<>> by_start;
  for (size_t i = 0; i < view.reservations.all().size(); ++i) {
    const Reservation& reservation = view.reservations.all()[i];
    const Time last_end = reservation.starts_by - view.cluster.settings().eviction.overrun_grace;
    if (contains(against, i) && !reservation.evicts() && reservation.starts_by != Time::max() &&
        last_end >= now + std::chrono::minutes(2))
      by_start.emplace(last_end, i);
  }
  for (const auto& [start, index] : by_start) {
    against[index] = false;
    Proposal proposal = propose(view, gang);
    view.reservations.keep_off(against, proposal.draft, now);
    if (plan_gang(proposal.needs, proposal.draft, nullptr).empty()) continue;
    remedies.insert(
        remedies.begin(),
        fmt::format("If it will be done in time, backfill: declare a rayberth.io/max-runtime below {}m",
                    std::chrono::floor<std::chrono::minutes>(start - now).count()));
    return;
  }
}

// A pod that is gated by someone else, or is being deleted, is in none.
GangSpec spec_of(const Snapshot& view, const PodNeeds& pod, const Gang* gang, Time now) {
  if (gang != nullptr) return gang->spec;
  for (GangSpec& spec : form_gangs(pod.workload_id, view.cluster, now)) {
    if (has(spec.members(), pod.uid)) return std::move(spec);
  }
  return {.obstacle = {Refusal::kMembersMissing}};
}

void explain_gang(const Snapshot& view, const PodNeeds& pod, const Gang* gang, Time now,
                  Explanation& explanation) {
  const GangSpec spec = spec_of(view, pod, gang, now);
  explanation.reason = spec.obstacle;
  if (explanation.reason.refusal != Refusal::kNone) {
    explanation.remedies = {std::string(remedy_for(explanation.reason.refusal))};
    return;
  }
  Proposal proposal = gang == nullptr ? propose(view, pod.workload_id, spec.parts) : propose(view, *gang);
  heed_reservations(view, gang, proposal.draft, now);
  explanation.gang_size = proposal.uids.size();
  explanation.whole_cluster = spec.key == pod.workload_id && proposal.needs.whole.is_cluster;
  Nodes plan;
  if (gang != nullptr && gang->is_granted()) {
    for (const std::string& uid : proposal.uids) plan.push_back(view.cluster.assumed(uid)->node);
  } else {
    plan = plan_gang(proposal.needs, proposal.draft, &view.scorer);
  }
  for (size_t i = 0; i < std::min(plan.size(), proposal.uids.size()); ++i) {
    explanation.plan[view.cluster.pending(proposal.uids[i]).name] = plan[i]->node.name;
    if (proposal.uids[i] == pod.uid) explanation.node = plan[i]->node.name;
  }
  const Miss miss = nearest_miss(proposal.needs, proposal.draft);
  explanation.domains = tree_of(miss.openings, keys_shown(miss.layout), 0);
  explanation.domains_need = miss.needed;
  if (!plan.empty()) return;
  const bool is_judged = gang != nullptr && is_from_the_planner(gang->reason.refusal);
  explanation.reason = is_judged ? gang->reason : why_unplaced(proposal.needs, view.cluster);
  explanation.nearest_miss = miss.text();
  explanation.remedies = remedies_for_miss(explanation.reason.refusal, miss, std::move(proposal));
  if (explanation.reason.detail.ends_with(kWithoutClosedNodes))
    explanation.remedies.emplace_back("Uncordon or mend a node");
}

void explain_single(const Snapshot& view, const PodNeeds& pod, const Draft& open, Explanation& explanation) {
  if (const AssumedPod* assumed = view.cluster.assumed(pod.uid)) {
    explanation.node = assumed->node->node.name;
    return;
  }
  Nodes offered = schedulable_nodes(pod, view.cluster);
  const size_t kept = std::erase_if(offered, [&](const NodeState* node) {
    return check_node(pod, *node) == Refusal::kNone && !fits(pod.request, open.free(*node));
  });
  const Decision decision = decide_single(view, pod, offered);
  explanation.reason = decision.reason;
  if (!decision.nodes.empty()) {
    explanation.node = best_nodes(pod, decision.nodes, view.scorer).front()->node.name;
  } else if (!is_about_nodes(decision.reason.refusal)) {
    explanation.remedies = {std::string(remedy_for(decision.reason.refusal))};
  } else if (kept > 0) {
    explanation.reason = {Refusal::kKeptForGang};
  }
}

}  // namespace

Explanation explain_pod(const Snapshot& view, const PodNeeds& pod, Time now) {
  const Gang* gang = view.queue.gang_of(pod.uid);
  const Draft open = room_for(view, pod, gang, now);
  Explanation explanation;
  count_exclusions(open, pod, gang == nullptr ? Strings{pod.uid} : gang->members, explanation);
  if (gang != nullptr && has(std::array{Refusal::kJobEnded, Refusal::kNeverStarted}, gang->reason.refusal)) {
    explanation.reason = gang->reason;
    explanation.remedies = {std::string(remedy_for(gang->reason.refusal))};
  } else if (is_ganged(pod, view.cluster)) {
    explain_gang(view, pod, gang, now, explanation);
  } else {
    explain_single(view, pod, open, explanation);
  }
  if (!explanation.node.empty()) return explanation;
  const Refusal refusal = explanation.reason.refusal;
  if (is_about_nodes(refusal) || (is_from_the_planner(refusal) && explanation.fitting_nodes == 0)) {
    std::ranges::move(remedies_for_nodes(view.cluster, pod, explanation.exclusions),
                      std::back_inserter(explanation.remedies));
  }
  if (gang != nullptr && (refusal == Refusal::kKeptForGang || refusal == Refusal::kBehindReservation))
    suggest_a_limit(view, *gang, now, explanation.remedies);
  return explanation;
}

}  // namespace rayberth
