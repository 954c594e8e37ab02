#include "placement/schedule/preemption.h"

#include "placement/plan/head.h"
#include "placement/schedule/backfill.h"
#include "placement/schedule/eviction.h"

namespace rayberth {
namespace {

// Long enough for victims to terminate.
constexpr auto kPreemptionTime = std::chrono::minutes(5);
// Each costs a plan of a whole gang.
constexpr int kPlansTried = 32;

const Eviction* choose_for_single(const Books& books, const PreemptCall& call, Time now) {
  const PodNeeds& pod = call.pod;
  if (!pod.bad_rule.empty() || pod.group.gang) return nullptr;
  const Member& member = books.roster.at(pod.uid);
  const GangNeeds behind = pod.is_head ? gangs_behind(books, pod.cluster_uid, {}) : GangNeeds();
  Draft draft(books.cluster);
  keep_claims(books, reservations_against(books, *member.gang, now), draft);
  const size_t mark = draft.mark();
  int plans = 0;
  for (const Eviction* candidate :
       rank_evictions(pod, call.candidates, member.preempting_on, books.cluster)) {
    // kube-scheduler has judged its own victims, but not the rest of their gangs.
    const Tenants victims = candidate->tenants(books.cluster);
    const auto is_chosen = [&](const Tenant* casualty) { return has(victims, casualty); };
    const Licence licence{
        .priority = pod.scheduling.priority, .preempts = true, .cluster_uid = pod.cluster_uid};
    if (!std::ranges::all_of(casualties_of(victims, books.cluster), is_chosen) &&
        !may_evict(victims, licence, books.cluster, now))
      continue;
    const NodeState& node = *books.cluster.node(candidate->node_name);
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
    if (!room_for_head(pod, {&node}, behind, draft, books.scorer).nodes.empty()) return candidate;
  }
  return nullptr;
}

}  // namespace

const Eviction* choose_eviction(Books& books, const PreemptCall& call, Time now) {
  Member& member = books.roster.at(call.pod.uid);
  const Eviction* chosen = choose_for_single(books, call, now);
  member.preempting_on = chosen == nullptr ? "" : chosen->node_name;
  member.preempting_until = chosen == nullptr ? Time() : now + kPreemptionTime;
  if (chosen == nullptr) return nullptr;
  member.nomination.reset();
  follow_preemption(books, *member.gang, *chosen, now);
  return chosen;
}

}  // namespace rayberth
