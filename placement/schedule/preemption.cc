#include "placement/schedule/preemption.h"

#include "placement/plan/leader.h"
#include "placement/policy/losses.h"
#include "placement/schedule/backfill.h"
#include "placement/schedule/choosing.h"
#include "placement/schedule/eviction.h"
#include "placement/schedule/obstacles.h"

namespace rayberth {
namespace {

// Long enough for victims to terminate.
constexpr auto kPreemptionTime = std::chrono::minutes(5);
// Each costs a plan of a whole gang.
constexpr int kPlansTried = 32;

bool allows_after(const AffinityCheck& affinity, const Candidate& eviction, const Cluster& cluster,
                  Time now) {
  if (!affinity.matters()) return true;
  const PodEntries lost = evicted_with(eviction.bound_victims(cluster), cluster, now);
  const auto stays = [&](const PodEntry& other) { return !other.second.deleting && !has(lost, &other); };
  return affinity.allows(0, *cluster.node(eviction.node_name), stays);
}

// kube-scheduler has judged its victims by its own filters, but knows nothing of what is lost with them, or
// of what other jobs are about to do.
const Candidate* choose_for_single(const Books& books, const PreemptCall& call, const Preemptor& preemptor,
                                   const AffinityCheck& affinity, Time now) {
  const PodNeeds& pod = call.pod;
  const Member& member = books.roster.at(pod.uid);
  const auto own = std::ranges::find(books.reservations, pod.uid, &Reservation::member);
  if (own == books.reservations.end() && books.reservations.size() == kMostReservations) return nullptr;
  const bool has_begun = own != books.reservations.end() && own->stage != Reservation::Stage::kReserving;
  VictimEvaluator evaluator(preemptor, books.cluster, now);
  const GangRequest behind = pod.is_leader ? gangs_behind(books, pod.workload_id, {}) : GangRequest();
  Draft draft(books.cluster);
  keep_claims(books, reservations_against(books, *member.gang, now), draft);
  const size_t mark = draft.mark();
  int plans = 0;
  for (const Candidate* candidate :
       rank_candidates(pod, call.candidates, member.preempting_on, evaluator, books.cluster)) {
    const NodeState& node = *books.cluster.node(candidate->node_name);
    if ((has_begun && own->claims.front().node_name != node.node.name) || has_intruder(books, pod, node))
      continue;
    // The first of some pods that need each other needs nobody.
    if (pod.scheduling.mutual_rule.empty() && !allows_after(affinity, *candidate, books.cluster, now))
      continue;
    draft.roll_back(mark);
    // It has checked the room too, but knows nothing of what is promised or reserved.
    const bool is_spoken_for = node.reserved.pods > 0 || draft.free(node) != node.free;
    for (const std::string& uid : candidate->victims) {
      const PodState* victim = books.cluster.pod(uid);
      if (victim != nullptr && books.ledger.place_of(uid, *victim) == &node)
        draft.remove_pod(node, victim->request());
    }
    if (is_spoken_for && !fits(pod.request, draft.free(node))) continue;
    if (behind.sets.empty()) return candidate;
    if (++plans > kPlansTried) break;
    if (!room_for_leader(pod, {&node}, behind, draft, books.scorer).nodes.empty()) return candidate;
  }
  return nullptr;
}

}  // namespace

const Candidate* choose_eviction(Books& books, const PreemptCall& call, Time now) {
  Member& member = books.roster.at(call.pod.uid);
  const Gang& gang = *member.gang;
  Preemptor preemptor = blank_preemptor(books, gang);
  preemptor.priority = call.pod.scheduling.priority;
  preemptor.preempts = true;
  const AffinityCheck affinity(propose(books, gang).needs, newcomers_beside(books, gang), preemptor.doomed,
                               books.cluster);
  const bool may_preempt = books.config.placement.may_evict() && call.pod.bad_rule.empty() &&
                           !call.pod.group.gang &&
                           books.cluster.job_of(books.traits(gang)).life(now) == Life::kLive;
  const Candidate* chosen = may_preempt ? choose_for_single(books, call, preemptor, affinity, now) : nullptr;
  member.preempting_on = chosen == nullptr ? "" : chosen->node_name;
  member.preempting_until = chosen == nullptr ? Time() : now + kPreemptionTime;
  if (chosen == nullptr) {
    const auto is_known = [&](const Candidate& candidate) { return candidate.is_known(books.cluster); };
    if (may_preempt && !std::ranges::all_of(call.candidates, is_known)) books.wake(call.pod.uid);
    return nullptr;
  }
  member.nomination.reset();
  follow_preemption(books, gang, *chosen, affinity.needed(), now);
  return chosen;
}

}  // namespace rayberth
