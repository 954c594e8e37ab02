#include "placement/binding/filter.h"

#include "placement/actions/allocate_pod.h"
#include "placement/actions/proposal.h"
#include "placement/binding/gates.h"
#include "placement/queue/wakers.h"

namespace rayberth {
namespace {

constexpr const char* kBegunAgain = "kube-scheduler has begun again with this pod";

Decision only(const NodeState& node) {
  Decision decision;
  decision.nodes = {&node};
  return decision;
}

bool would_take(const Cluster& cluster, const PodNeeds& pod, const std::set<std::string>& names) {
  return std::ranges::any_of(names, [&](const std::string& name) {
    const NodeState* node = cluster.node(name);
    return node != nullptr && fits(pod.request, node->free) && is_eligible(pod.eligibility, *node);
  });
}

}  // namespace

Decision Filter::accept(const std::string& uid) {
  binder_->note_answered(uid);
  return only(*view_->cluster.assumed(uid)->node);
}

// Plans those pods anew, with the caller's group kept to the nodes that it was offered.
bool Filter::move(const FilterCall& call, const Gang& gang, const std::vector<Part>& parts, Time now) {
  const Snapshot& view = *view_;
  Proposal proposal = propose(view, gang.spec.workload_id, parts);
  view.reservations.keep_off(
      gang.shape.kept_off.empty() ? ReservationSet() : view.reservations.against(gang, now), proposal.draft,
      now);
  const PodShape* caller = &view.cluster.pending(call.pod.uid);
  for (PodSetRequest& set : proposal.needs.sets) {
    if (std::ranges::count(set.members, caller, &PodRequest::pod) == 0) continue;
    NodeIds closed;
    std::ranges::set_union(set.closed, ids_without(view.cluster, call.offered), std::back_inserter(closed));
    set.closed = std::move(closed);
  }
  const Nodes plan = plan_gang(proposal.needs, proposal.draft, &view.scorer);
  for (size_t i = 0; i < plan.size(); ++i) {
    if (view.cluster.assumed(proposal.uids[i])->node != plan[i]) binder_->seat(proposal.uids[i], *plan[i]);
  }
  return !plan.empty();
}

// Whether the node may have looked full only because of a nomination that we have withdrawn.
bool Filter::has_stale_nominee(const NodeState& node) const {
  const Cluster& cluster = view_->cluster;
  const std::string& name = node.node.name;
  return std::ranges::any_of(cluster.nominated_pods(), [&](const std::string& uid) {
    return cluster.pending(uid).progress.nominated_node == name &&
           nominator_->nomination(uid).value_or(name) != name &&
           (cluster.assumed(uid) == nullptr || binder_->stage_of(uid) == Binder::Stage::kPlanned);
  });
}

// The planned node is not in the offer.
Decision Filter::mend(const FilterCall& call, const Gang& gang, Time now) {
  const std::string& uid = call.pod.uid;
  const NodeState& planned = *view_->cluster.assumed(uid)->node;
  const std::string& nominated = call.pod.progress.nominated_node;
  const Held* held = std::get_if<Held>(&gang.phase);
  // A nominated pod is first offered that node alone. If we refuse, the same cycle goes on to scan them all.
  if (call.offered.size() == 1 && call.offered[0] != nullptr && call.offered[0]->node.name == nominated)
    return refused(Refusal::kNominatedOnly);
  // What rules out a node for the first member, such as a shared volume, probably does so for all.
  if (held != nullptr && !held->answered && move(call, gang, gang.spec.parts, now)) return accept(uid);
  // An attempt that began before the nomination arrived may have had an older view of the cluster than ours.
  if (held != nullptr && (nominated != planned.node.name || has_stale_nominee(planned))) {
    binder_->wake_soon(uid, now);
    return refused(Refusal::kNominatedOnly);
  }
  queue_->verdicts(uid).refuse(planned);
  binder_->refuse_open_bind(uid, kBegunAgain);
  if (move(call, gang, {{view_->cluster.pending(uid).group_key(), {{uid}}}}, now)) return accept(uid);
  if (held != nullptr) {
    binder_->release_ruled_out(uid, now);
  } else {
    binder_->release_member(uid, "kube-scheduler ruled out its node", Binder::Ending::kBroken, now);
  }
  return refused(Refusal::kCoolDown);
}

Decision Filter::answer_pinned(const FilterCall& call) {
  const std::string& uid = call.pod.uid;
  const bool may_retry =
      binder_->stage_of(uid) < Binder::Stage::kSent && has(call.offered, view_->cluster.assumed(uid)->node);
  return may_retry ? accept(uid) : refused(Refusal::kBindingUnsure);
}

FilterAnswer Filter::answer_member(const FilterCall& call, Time now) {
  const std::string& uid = call.pod.uid;
  const bool is_offered = has(call.offered, view_->cluster.assumed(uid)->node);
  FilterAnswer answer{is_offered ? accept(uid) : mend(call, *queue_->gang_of(uid), now)};
  if (Held* held = answer.nodes.empty() ? nullptr : queue_->edit<Held>(*queue_->gang_of(uid)))
    answer.opens_hold = !std::exchange(held->answered, true) && !held->alone;
  return answer;
}

Decision Filter::answer_single(const FilterCall& call, Time now) {
  const Snapshot& view = *view_;
  const PodNeeds& pod = call.pod;
  const Gang* gang = queue_->gang_of(pod.uid);
  const AssumedPod* assumed = view.cluster.assumed(pod.uid);
  const NodeState* had = assumed == nullptr ? nullptr : assumed->node;
  if (had != nullptr && binder_->stage_of(pod.uid) == Binder::Stage::kPlanned &&
      std::holds_alternative<Held>(gang->phase) && !leaves_choice_open(view.cluster, pod) &&
      has(call.offered, had) && !had->closing) {
    nominator_->cancel_wakes(pod.uid);
    binder_->grant_at_once(*gang, *had, now);
    return only(*had);
  }
  begin_again(pod.uid, now);
  gang = queue_->gang_of(pod.uid);
  // Its rules changed while it was held, and it now belongs to a gang that has yet to be formed.
  if (gang == nullptr) return refused(Refusal::kNotPlannedYet);
  scorer_->refresh(now);
  Decision decision = decide_in_turn(view, *gang, call.offered, now);
  if (decision.nodes.empty()) queue_->activate(*gang);
  if (decision.nodes.size() != 1) return decision;

  const NodeState& chosen = *decision.nodes.front();
  // kube-scheduler takes a nomination that is withdrawn for a deletion, and then tries every waiting pod
  // again.
  const bool looks_further = may_be_redirected(view, pod, call.offered, chosen, redirector_) &&
                             !has_backlog(view.cluster, *queue_, *nominator_);
  const NodeState* better =
      looks_further ? better_node(view, pod, call.offered, chosen, redirector_, now) : nullptr;
  reservations_->note_granted(*gang, {better == nullptr ? &chosen : better}, had == nullptr, now);
  if (better == nullptr) {
    binder_->grant_at_once(*gang, chosen, now);
    return decision;
  }
  binder_->grant(*gang, {{{pod.uid, better}}}, now);
  return refused(Refusal::kBetterNode);
}

void Filter::begin_again(const std::string& uid, Time now) {
  if (view_->cluster.assumed(uid) == nullptr || binder_->is_pinned(uid, now)) return;
  binder_->release_member(uid, kBegunAgain, Binder::Ending::kBroken, now);
  nominator_->cancel_wakes(uid);
}

void Filter::wake_refused(const Cluster::Changes& changes) {
  const Cluster& cluster = view_->cluster;
  for (const Gang* gang : queue_->waiting()) {
    if (!gang->is_single() || gang->diagnosis() != nullptr) continue;
    const std::string& uid = gang->members.front();
    const bool is_asleep = nominator_->is_asleep(uid);
    if (!is_asleep && changes.unnominated_nodes.empty()) continue;
    const PodNeeds& pod = cluster.pending(uid);
    if (!pod.bad_rule.empty() || pod.group.gang || queue_->takes_turns(uid)) continue;
    // A node that is nominated for another pod is not even offered, so we may never have been asked.
    const bool may_fit = is_asleep ? is_woken_by(queue_->at(uid).told, Waker::kAnyRoomFreed) ||
                                         would_take(cluster, pod, changes.altered_nodes) ||
                                         would_take(cluster, pod, changes.freed_nodes)
                                   : pod.progress.verdict != SchedulerVerdict::kNone &&
                                         would_take(cluster, pod, changes.unnominated_nodes);
    if (may_fit) nominator_->wake(uid);
  }
}

}  // namespace rayberth
