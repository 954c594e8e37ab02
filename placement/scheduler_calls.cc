#include "placement/actions/preempt_pod.h"
#include "placement/policy/protection.h"
#include "placement/scheduler.h"

namespace rayberth {
namespace {

// The pod of a call, with its claims counted. Most have none, and are not copied.
class CountedPod {
 public:
  CountedPod(const Cluster& cluster, const PodNeeds& pod) : decoded_(&pod) {
    if (!cluster.devices().concerns(pod)) return;
    PodShape& shape = copy_.emplace(pod);
    shape = cluster.devices().counted(shape, pod.claims);
  }
  const PodNeeds& operator*() const { return copy_ ? *copy_ : *decoded_; }

 private:
  const PodNeeds* decoded_;
  std::optional<PodNeeds> copy_;
};

}  // namespace

bool Scheduler::receive(const PodNeeds& pod, Time now) {
  const PodState* known = cluster_.pod(pod.uid);
  if (sightings_.is_deleted(pod.uid) || !pod.node_name.empty() || pod.deleting ||
      (known != nullptr && (!known->pending || known->deleting)))
    return false;
  const bool is_unwatched = known == nullptr || sightings_.is_unwatched(pod.uid);
  if (!queue_.serves(pod)) {
    queue_.serve(pod.scheduler_name);
    if (leading_) recover(now);
  }
  set_leading(true, now);
  if (is_unwatched) {
    sightings_.note_unwatched(pod.uid, now);
    put_pod(pod, now);
    dispatch(cluster_.recount(now), now);
  }
  if (queue_.find(pod.uid) == nullptr) return false;
  binder_.note_asked(pod.uid);
  return true;
}

bool Scheduler::catch_up(const std::string& uid, Time now) {
  // Each may take a few milliseconds.
  constexpr int kMostPasses = 16;
  const auto is_behind = [&] {
    const Gang* own = queue_.gang_of(uid);
    const Gang* next = queue_.first_active();
    return own != nullptr && !own->is_granted() &&
           (owes_review_ || (next != nullptr && next->key < own->key));
  };
  if (const Gang* gang = queue_.gang_of(uid); gang == nullptr || !gang->is_single() || gang->is_granted())
    return true;
  plan_queue(now);
  for (int i = 0; i < kMostPasses && is_behind(); ++i) {
    rests_until_ = {};
    plan_queue(now);
  }
  return !is_behind();
}

FilterAnswer Scheduler::answer(const FilterCall& call, Time now) {
  const std::string& uid = call.pod.uid;
  const bool is_assumed = cluster_.assumed(uid) != nullptr;
  if (is_assumed && binder_.is_pinned(uid, now)) return {filter_.answer_pinned(call)};
  const Gang* gang = queue_.gang_of(uid);
  if (gang == nullptr || !gang->is_single()) {
    if (!is_assumed) probe_.note_offer(call);
    binder_.ring_alarms(now);
    if (cluster_.assumed(uid) == nullptr) plan_queue(now);
    gang = queue_.gang_of(uid);
  }
  if (gang == nullptr)
    return {refused(queue_.is_formed() ? Refusal::kMembersMissing : Refusal::kNotPlannedYet)};
  if (gang->is_single()) return {filter_.answer_single(call, now)};
  if (gang->is_granted() && !gang->is_deferred()) return filter_.answer_member(call, now);

  FilterAnswer waiting{refused(gang->reason.refusal, gang->reason.detail)};
  if (gang->reason.refusal == Refusal::kMembersMissing) waiting.gathered_at = gang->formed_at;
  // The planner's reason may be untrue while some of the nodes are unknown.
  if (is_from_the_planner(gang->reason.refusal) && has(call.offered, nullptr)) {
    waiting.reason = {Refusal::kUnknownNode};
    waiting.per_node.assign(call.offered.size(), Refusal::kUnknownNode);
  }
  return waiting;
}

FilterAnswer Scheduler::apply(const FilterCall& call, Time now) {
  if (!receive(call.pod, now)) return {refused(Refusal::kNotPending)};
  const std::string& uid = call.pod.uid;
  const bool is_next = catch_up(uid, now);
  cluster_.learn_from_offer(call.pod, call.offered);
  if (!is_next) queue_.activate(*queue_.gang_of(uid));
  FilterAnswer result = is_next ? answer({*CountedPod(cluster_, call.pod), call.offered}, now)
                                : FilterAnswer{refused(Refusal::kNotPlannedYet)};
  result.of_gang = queue_.gang_of(uid) != nullptr && !queue_.gang_of(uid)->is_single();
  binder_.note_approved(uid, result.nodes);
  queue_.note_told(uid, result.reason.refusal);
  nominator_.note_asleep(uid, result.nodes.empty() && result.reason.refusal != Refusal::kBetterNode);
  return result;
}

Nodes Scheduler::apply(const PrioritizeCall& call, Time now) {
  if (const AssumedPod* assumed = cluster_.assumed(call.pod.uid);
      assumed != nullptr && has(call.offered, assumed->node))
    return {assumed->node};
  if (call.pod.pack == false) return {};
  scorer_.refresh(now);
  return best_nodes(*CountedPod(cluster_, call.pod), call.offered, scorer_);
}

const Candidate* Scheduler::apply(const PreemptCall& call, Time now) {
  if (!receive(call.pod, now)) return nullptr;
  const std::string& uid = call.pod.uid;
  if (!catch_up(uid, now)) {
    nominator_.wake(uid);
    return nullptr;
  }
  // kube-scheduler looks for victims after any refusal, but a pod that we have just redirected has room.
  if (queue_.at(uid).told == Refusal::kBetterNode) {
    queue_.note_told(uid, Refusal::kNone);
    nominator_.wake(uid);
    return nullptr;
  }
  if (queue_.gang_of(uid) != nullptr && queue_.gang_of(uid)->is_single()) filter_.begin_again(uid, now);
  // A gang's victims are chosen for all its members together, and not here.
  const Gang* gang = queue_.gang_of(uid);
  if (gang == nullptr || gang->finds_victims || gang->is_granted()) return nullptr;
  return preempt_for(*gang, call, now);
}

const Candidate* Scheduler::preempt_for(const Gang& gang, const PreemptCall& call, Time now) {
  const std::string& uid = call.pod.uid;
  nominator_.note_asleep(uid, true);
  const Reservation* own = reservations_.of(gang);
  const bool has_round = own != nullptr && own->evicts();
  if (has_round && !own->is_kube_schedulers) return nullptr;
  scorer_.refresh(now);
  auto [chosen, plan, awaits_the_watch] = choose_candidate(
      view_, *CountedPod(cluster_, call.pod), call.candidates, nominator_.preempting_on(uid), now);
  const auto would_spend_a_retry = [&](const PodEntry* victim) {
    return !cluster_.workloads().failure_finalizer_of(*victim->second.traits).empty();
  };
  if (awaits_the_watch) nominator_.wake(uid);
  if (chosen == nullptr) {
    nominator_.wake_at(uid, next_release(cluster_, now));
  } else if (config_.placement.eviction.only_reports) {
    evictor_.withhold(gang, plan, now);
    chosen = nullptr;
  } else if (!plan.requeued.empty() || std::ranges::any_of(plan.victims, would_spend_a_retry)) {
    // kube-scheduler would delete the victims before their jobs are ready for that, so the round is ours.
    if (!has_round && now >= queue_.at(uid).evictions.until) evictor_.commit(gang, plan, now);
    chosen = nullptr;
  }
  nominator_.note_preempting(uid, chosen == nullptr ? "" : chosen->node_name, now);
  if (chosen != nullptr) evictor_.commit(gang, plan, *chosen, now);
  return chosen;
}

}  // namespace rayberth
