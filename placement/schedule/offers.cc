#include "placement/schedule/offers.h"

#include "placement/schedule/backfill.h"
#include "placement/schedule/holds.h"
#include "placement/schedule/proposal.h"

namespace rayberth {
namespace {

Decision accept(Books& books, const std::string& uid) {
  books.refuse_open_bind(uid, "kube-scheduler has begun again with this pod");
  Promise& promise = *books.ledger.find(uid);
  promise.stage = Promise::Stage::kAnswered;
  Member& member = books.roster.at(uid);
  member.wake_again = member.give_up = Time::max();
  books.cancel_wakes(uid);
  Decision decision;
  decision.nodes = {promise.node};
  return decision;
}

// Plans those pods anew, with the caller's group kept to the nodes that it was offered.
bool move(Books& books, const FilterCall& call, const Gang& gang, const std::vector<Part>& parts, Time now) {
  Proposal proposal = propose(books, gang.lineup.workload_id, parts);
  keep_off(books, gang.shape.kept_off == 0 ? 0 : reservations_against(books, gang, now), proposal.draft, now);
  const PodShape* caller = &books.pending(call.pod.uid);
  for (PodSetRequest& set : proposal.needs.sets) {
    if (std::ranges::count(set.members, caller, &PodRequest::pod) == 0) continue;
    NodeIds closed;
    std::ranges::set_union(set.closed, ids_without(books.cluster, call.offered), std::back_inserter(closed));
    set.closed = std::move(closed);
  }
  const Nodes plan = plan_gang(proposal.needs, proposal.draft, &books.scorer);
  for (size_t i = 0; i < plan.size(); ++i) {
    if (books.ledger.find(proposal.uids[i])->node != plan[i]) seat(books, proposal.uids[i], *plan[i]);
  }
  return !plan.empty();
}

// Whether the node may have looked full only because of a nomination that we have withdrawn.
bool has_stale_nominee(Books& books, const NodeState& node) {
  return std::ranges::any_of(books.cluster.nominated_pods(), [&](const std::string& uid) {
    const Member* member = books.roster.find(uid);
    const Promise* promise = books.ledger.find(uid);
    return member != nullptr && books.pending(uid).progress.nominated_node == node.node.name &&
           member->nomination.value_or(node.node.name) != node.node.name &&
           (promise == nullptr || promise->stage == Promise::Stage::kPlanned);
  });
}

// The planned node is not in the offer.
Decision mend(Books& books, const FilterCall& call, Gang& gang, Time now) {
  const std::string& uid = call.pod.uid;
  Member& member = books.roster.at(uid);
  const NodeState& planned = *books.ledger.find(uid)->node;
  const std::string& nominated = call.pod.progress.nominated_node;
  const Held* held = std::get_if<Held>(&gang.phase);
  // A nominated pod is first offered that node alone. If we refuse, the same cycle goes on to scan them all.
  if (call.offered.size() == 1 && call.offered[0] != nullptr && call.offered[0]->node.name == nominated)
    return refused(Refusal::kNominatedOnly);
  // What rules out a node for the first member, such as a shared volume, probably does so for all.
  if (held != nullptr && !held->answered && move(books, call, gang, gang.lineup.parts, now))
    return accept(books, uid);
  // An attempt that began before the nomination arrived may have had an older view of the cluster than ours.
  if (held != nullptr && (nominated != planned.node.name || has_stale_nominee(books, planned))) {
    books.roster.remind(gang, member.wake_again = now + std::chrono::seconds(1));
    return refused(Refusal::kNominatedOnly);
  }
  member.setbacks.bar(planned);
  books.refuse_open_bind(uid, "kube-scheduler has begun again with this pod");
  if (move(books, call, gang, {{books.pending(uid).group_key(), {{uid}}}}, now)) return accept(books, uid);
  if (held != nullptr) {
    release_ruled_out(books, uid, now);
  } else {
    release_member(books, uid, "kube-scheduler ruled out its node", Ending::kBroken, now);
  }
  return refused(Refusal::kCoolDown);
}

}  // namespace

Decision answer_pinned(Books& books, const FilterCall& call) {
  const Promise& promise = *books.ledger.find(call.pod.uid);
  const bool may_retry = promise.stage < Promise::Stage::kSent && has(call.offered, promise.node);
  return may_retry ? accept(books, call.pod.uid) : refused(Refusal::kBindingUnsure);
}

FilterAnswer answer_member(Books& books, const FilterCall& call, Time now) {
  const std::string& uid = call.pod.uid;
  const Member& member = books.roster.at(uid);
  const bool is_offered = has(call.offered, books.ledger.find(uid)->node);
  FilterAnswer answer{is_offered ? accept(books, uid) : mend(books, call, *member.gang, now)};
  if (Held* held = answer.nodes.empty() ? nullptr : std::get_if<Held>(&member.gang->phase))
    answer.opens_hold = !std::exchange(held->answered, true) && !held->alone;
  return answer;
}

}  // namespace rayberth
