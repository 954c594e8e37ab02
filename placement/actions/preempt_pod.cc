#include "placement/actions/preempt_pod.h"

#include "placement/actions/max_gpus.h"
#include "placement/actions/obstacles.h"
#include "placement/actions/preempt.h"
#include "placement/actions/proposal.h"
#include "placement/plan/leader.h"
#include "placement/policy/losses.h"
#include "placement/policy/maintenance.h"

namespace rayberth {
namespace {

// Each costs a plan of a whole gang.
constexpr int kPlansTried = 32;

bool allows_after(const AffinityCheck& affinity, const Candidate& candidate, const Cluster& cluster,
                  Time now) {
  if (!affinity.matters()) return true;
  const PodEntries lost = evicted_with(candidate.bound_victims(cluster), cluster, now);
  const auto stays = [&](const PodEntry& other) { return !other.second.deleting && !has(lost, &other); };
  return affinity.allows(0, *cluster.node(candidate.node_name), stays);
}

// kube-scheduler has judged its victims by its own filters, but knows nothing of what is lost with them, or
// of what other jobs are about to do.
const Candidate* choose_for_single(const Snapshot& view, const PodNeeds& pod,
                                   const std::vector<const Candidate*>& ranked, const AffinityCheck& affinity,
                                   Time now) {
  const Gang& gang = *view.queue.gang_of(pod.uid);
  const Reservation* own = view.reservations.of(gang);

  const bool has_begun = own != nullptr && own->evicts();
  const GangRequest behind = pod.is_leader ? gangs_behind(view, pod.workload_id, {}) : GangRequest();
  Draft draft(view.cluster);
  view.reservations.keep_off_wholly(view.reservations.against(gang, now), draft);
  const size_t mark = draft.mark();
  const Nodes outlasted = outlasted_by(gang.members, view.cluster);
  int plans = 0;
  for (const Candidate* candidate : ranked) {
    const NodeState& node = *view.cluster.node(candidate->node_name);
    if ((has_begun && own->rooms.front().node_name != node.node.name) || has_intruder(view, pod, node) ||
        has(outlasted, &node))
      continue;
    if (!allows_after(affinity, *candidate, view.cluster, now)) continue;
    draft.roll_back(mark);
    // It has checked the room too, but knows nothing of what is assumed or reserved.
    const bool is_spoken_for = node.assumed.pods > 0 || draft.free(node) != node.free;
    for (const std::string& uid : candidate->victims) {
      const PodState* victim = view.cluster.pod(uid);
      if (victim != nullptr && view.cluster.place_of(view.cluster.entry(uid)) == &node)
        draft.remove_pod(node, victim->request());
    }
    if (is_spoken_for && !fits(pod.request, draft.free(node))) continue;
    if (behind.sets.empty()) return candidate;
    if (++plans > kPlansTried) break;
    if (!room_for_leader(pod, {&node}, behind, draft, view.scorer).nodes.empty()) return candidate;
  }
  return nullptr;
}

}  // namespace

PodPreemption choose_candidate(const Snapshot& view, const PodNeeds& pod,
                               const std::vector<Candidate>& candidates, const std::string& begun_on,
                               Time now) {
  const Cluster& cluster = view.cluster;
  const Gang& gang = *view.queue.gang_of(pod.uid);
  if (!cluster.settings().may_evict() || !pod.bad_rule.empty() || pod.group.gang ||
      is_held_back(view, gang, now) || penalty_of(gang, cluster) != nullptr ||
      view.queue.job_of(gang).life(now) != Life::kLive)
    return {};
  Preemptor preemptor = blank_preemptor(view, gang);
  preemptor.priority = pod.scheduling.priority;
  preemptor.preempts = true;
  const EvictionBackoff& backoff = view.queue.at(pod.uid).evictions;
  if (now < backoff.spared_until) preemptor.spared.insert(backoff.spared.begin(), backoff.spared.end());
  const AffinityCheck affinity(propose(view, gang).needs, newcomers_beside(view, gang), preemptor.doomed,
                               cluster);
  VictimEvaluator evaluator(preemptor, cluster, now);
  const Candidate* chosen = choose_for_single(
      view, pod, rank_candidates(pod, candidates, begun_on, evaluator, cluster), affinity, now);
  if (chosen == nullptr)
    return {.awaits_the_watch = !std::ranges::all_of(
                candidates, [&](const Candidate& one) { return one.is_known(cluster); })};
  Plan plan{{{pod.uid, cluster.node(chosen->node_name), cluster.pending(pod.uid).request}},
            evicted_with(chosen->bound_victims(cluster), cluster, now)};
  plan.terms.neighbours = uids_of(affinity.needed());
  plan.requeued = requeued_by(plan.victims, cluster, now);
  plan.terms.preemptor = std::move(preemptor);
  return {chosen, std::move(plan)};
}

}  // namespace rayberth
