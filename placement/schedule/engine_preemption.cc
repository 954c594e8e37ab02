// kube-scheduler does not consult filter when it preempts, so without this it evicts pods on nodes that
// filter then refuses. It also asks again while victims terminate, and a different answer costs more victims.

#include "placement/schedule/engine.h"

namespace rayberth {
namespace {

// Long enough for victims to terminate.
constexpr auto kPreemptionTime = std::chrono::minutes(5);
// Each costs a plan of the whole gang.
constexpr size_t kCandidatesForAGang = 32;

auto harm_of(const Eviction& eviction, const Cluster& cluster) {
  int64_t highest_priority = INT64_MIN;
  size_t pods_lost = 0;
  for (const std::string& uid : eviction.victims) {
    const PodState* victim = cluster.pod(uid);
    highest_priority = std::max(highest_priority, victim == nullptr ? 0 : victim->priority);
    // A gang is of no use without all its members.
    pods_lost += victim != nullptr && victim->in_gang
                     ? std::max<size_t>(cluster.group(victim->group_key).size(), 1)
                     : 1;
  }
  return std::tuple(eviction.budget_violations, highest_priority, pods_lost,
                    std::string_view(eviction.node_name));
}

}  // namespace

bool Engine::may_preempt_on(const PodNeeds& pod, const Eviction& candidate, Time now) {
  Vacancy vacancy{cluster_.node(candidate.node_name)};
  for (const std::string& uid : candidate.victims) {
    const PodState* victim = cluster_.pod(uid);
    const Reservation* reservation = ledger_.find(uid);
    if (victim != nullptr && (reservation != nullptr ? reservation->node : victim->node) == vacancy.node) {
      vacancy.amounts.add(victim->request);
    }
  }
  if (pod.group.gang)
    return has(assess_member(pod, schedulable_nodes(pod), now, &vacancy).plan, vacancy.node);
  // kube-scheduler has checked the room, but knows nothing of what is promised.
  return vacancy.node->reserved.pods == 0 ||
         fits(counted_request(pod), with(vacancy.node->free, vacancy.amounts));
}

const Eviction* Engine::preempt(const PodNeeds& pod, const std::vector<Eviction>& candidates, Time now) {
  Attempt* attempt = note_attempt(pod, now);
  if (attempt == nullptr || !pod.bad_rule.empty()) return nullptr;
  const Reservation* reservation = ledger_.find(pod.uid);
  if (reservation != nullptr && reservation->hold != 0) return nullptr;
  ledger_.release(pod.uid);
  if (pod.group.gang) {
    // One eviction completes the gang, or none is made; so a sibling's is already enough.
    for (const std::string& uid : cluster_.group(pod.group_key())) {
      const auto other = attempts_.find(uid);
      if (uid != pod.uid && other != attempts_.end() && now < other->second.preempting_until) return nullptr;
    }
    if (!is_from_the_planner(assess(pod, schedulable_nodes(pod), now).refusal)) return nullptr;
  }

  using Key = std::pair<bool, decltype(harm_of(candidates.front(), cluster_))>;
  std::vector<std::pair<Key, const Eviction*>> ranked;
  for (const Eviction& candidate : candidates) {
    const NodeState* node = cluster_.node(candidate.node_name);
    if (node == nullptr || check_rules(pod.eligibility.rules, node->facts) != Refusal::kNone) continue;
    ranked.emplace_back(Key(candidate.node_name != attempt->preempting_on, harm_of(candidate, cluster_)),
                        &candidate);
  }
  std::ranges::sort(ranked);
  if (pod.group.gang) ranked.resize(std::min(ranked.size(), kCandidatesForAGang));
  for (const auto& [key, candidate] : ranked) {
    if (!may_preempt_on(pod, *candidate, now)) continue;
    attempt->preempting_on = candidate->node_name;
    attempt->preempting_until = now + kPreemptionTime;
    return candidate;
  }
  attempt->preempting_on.clear();
  attempt->preempting_until = {};
  return nullptr;
}

}  // namespace rayberth
