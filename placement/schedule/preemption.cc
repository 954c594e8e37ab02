#include "placement/schedule/preemption.h"

#include "placement/plan/head.h"
#include "placement/schedule/proposal.h"

namespace rayberth {
namespace {

// Long enough for victims to terminate.
constexpr auto kPreemptionTime = std::chrono::minutes(5);
// Each costs a plan of a whole gang.
constexpr int kPlansTried = 32;

// Tries a candidate in a draft that is without its victims.
using Trial = std::function<bool(const NodeState& node)>;

const Eviction* first_that_passes(const Books& books, const PreemptCall& call, Draft& draft,
                                  const Trial& trial) {
  const std::string& begun_on = books.roster.at(call.pod.uid).preempting_on;
  for (const Eviction* candidate : rank_evictions(call.pod, call.candidates, begun_on, books.cluster)) {
    const NodeState& node = *books.cluster.node(candidate->node_name);
    const size_t mark = draft.mark();
    for (const std::string& uid : candidate->victims) {
      const PodState* victim = books.cluster.pod(uid);
      if (victim != nullptr && books.ledger.place_of(uid, *victim) == &node)
        draft.remove_pod(node, victim->request);
    }
    const bool passes = trial(node);
    draft.roll_back(mark);
    if (passes) return candidate;
  }
  return nullptr;
}

const Eviction* choose_for_single(const Books& books, const PreemptCall& call) {
  const PodNeeds& pod = call.pod;
  if (!pod.bad_rule.empty() || pod.group.gang) return nullptr;
  const GangNeeds behind = pod.is_head ? gangs_behind(books, pod.cluster_uid, {}) : GangNeeds();
  Draft draft(books.cluster);
  int plans = 0;
  return first_that_passes(books, call, draft, [&](const NodeState& node) {
    if (!behind.sets.empty())
      return ++plans <= kPlansTried &&
             !room_for_head(pod, {&node}, behind, draft, books.scorer).nodes.empty();
    // kube-scheduler has checked the room, but knows nothing of what is promised.
    return node.reserved.pods == 0 || fits(pod.request, draft.free(node));
  });
}

// One eviction completes the gang, or none is made; so a sibling's is already enough.
const Eviction* choose_for_gang(const Books& books, const PreemptCall& call, const Gang& gang, Time now) {
  const auto is_preempting = [&](const std::string& uid) {
    return uid != call.pod.uid && now < books.roster.at(uid).preempting_until;
  };
  // Room is not all that a gang lacks when kube-scheduler has ruled out its nodes.
  const auto is_doubted = [&](const std::string& uid) {
    return books.roster.at(uid).setbacks.survey != Setbacks::Survey::kNone;
  };
  if (!is_from_the_planner(gang.reason.refusal) || std::ranges::any_of(gang.members, is_preempting) ||
      std::ranges::any_of(gang.members, is_doubted)) {
    return nullptr;
  }
  Proposal proposal = propose(books, gang.lineup.cluster_uid, gang.lineup.parts);
  const int64_t least_missing = nearest_miss(proposal.needs, proposal.draft).least_missing;
  int plans = 0;
  return first_that_passes(books, call, proposal.draft, [&](const NodeState& node) {
    int64_t room = 0;
    for (const PodSet& set : proposal.needs.sets) room += slots(set.request(), proposal.draft.free(node));
    return room >= least_missing && ++plans <= kPlansTried &&
           has(plan_gang(proposal.needs, proposal.draft, nullptr), &node);
  });
}

}  // namespace

const Eviction* choose_eviction(Books& books, const PreemptCall& call, Time now) {
  Member& member = books.roster.at(call.pod.uid);
  const Gang& gang = *member.gang;
  const Eviction* chosen =
      gang.is_single() ? choose_for_single(books, call) : choose_for_gang(books, call, gang, now);
  member.preempting_on = chosen == nullptr ? "" : chosen->node_name;
  member.preempting_until = chosen == nullptr ? Time() : now + kPreemptionTime;
  if (chosen != nullptr) member.nomination.reset();
  return chosen;
}

}  // namespace rayberth
