#include "placement/schedule/queue.h"

#include "placement/schedule/announce.h"
#include "placement/schedule/backfill.h"
#include "placement/schedule/holds.h"
#include "placement/schedule/scatter.h"
#include "placement/schedule/singles.h"
#include "placement/schedule/survey.h"

namespace rayberth {
namespace {

// Against a plan, the work of finding out why there is none.
constexpr int64_t kCostOfAMiss = 3;
// How often a job that has ended looks whether the others have gone.
constexpr std::chrono::seconds kGivingWayTime(10);

// The pods of DaemonSets leave a little less than all of a node's cores and memory.
bool fills_a_node(const GangRequest& gang, const Cluster& cluster) {
  return std::ranges::any_of(gang.sets, [&](const PodSetRequest& set) {
    Amounts all;
    for (const PodSetRequest& other : gang.sets)
      all.add(other.members.front().pod->request, std::ssize(other.members));
    const PodShape& pod = *set.members.front().pod;
    return std::ranges::any_of(cluster.nodes(), [&](const NodeState* node) {
      const Amounts& whole = node->allocatable;
      const bool fills = (10 * all.cpu >= 9 * whole.cpu && all.cpu > 0) ||
                         (10 * all.memory >= 9 * whole.memory && all.memory > 0) ||
                         std::ranges::any_of(node->gpus, [&](const Amounts::Other& gpus) {
                           return all.of(gpus.name) >= gpus.amount;
                         });
      return fills && fits(pod.request, whole) && is_eligible(pod.eligibility, *node);
    });
  });
}

// The nodes that a gang has cleared have been judged for it, and no other scheduler can take them.
Nodes plan_in_cleared_room(const Books& books, const Gang& gang, Proposal& proposal) {
  const auto own = std::ranges::find_if(books.reservations, [&](const Reservation& one) {
    return one.stage == Reservation::Stage::kEvicting && has(gang.members, one.member);
  });
  if (own == books.reservations.end()) return {};
  Nodes others = books.cluster.nodes();
  std::erase_if(others, [&](const NodeState* node) {
    return std::ranges::binary_search(own->claims, node->node.name, {}, &Claim::node_name);
  });
  GangRequest needs = proposal.needs;
  for (PodSetRequest& set : needs.sets) {
    if (!set.is_leader) set.close(others);
  }
  return plan_gang(needs, proposal.draft, &books.scorer);
}

}  // namespace

void Queue::weigh(const Cluster::Changes& changes, Time now) {
  Books& books = *books_;
  ++weighings_;
  for (Reservation& reservation : books.reservations) {
    for (Claim& claim : reservation.claims) {
      if (changes.freed_nodes.contains(claim.node_name))
        claim.kept.raise_to(kept_by(books, reservation, claim, now));
    }
  }
  std::map<uint32_t, Draft> drafts;
  for (Gang* gang : books.roster.line()) {
    const auto* waiting = std::get_if<Waiting>(&gang->phase);
    if (waiting == nullptr || !waiting->failure) continue;
    // Single pods are many, so reserved room is no news to them. A gang's reason tells of it.
    const auto [draft, added] = drafts.try_emplace(gang->is_single() ? waiting->kept_off : 0, books.cluster);
    if (added) keep_off(books, draft->first, draft->second, now);
    waiting->failure->weigh(changes, weighings_, draft->second);
    if (!waiting->failure->stands()) books.roster.make_due(*gang);
  }
}

int64_t Queue::judge(Gang& gang, Time now) {
  Books& books = *books_;
  books.roster.mark_done(gang);
  const int64_t work = std::ssize(gang.members);
  auto* waiting = std::get_if<Waiting>(&gang.phase);
  if (waiting == nullptr) {
    announce(books, gang, gang.lineup.obstacle, "", now);
    return work;
  }
  if (gives_way(books, gang, now)) {
    waiting->failure.reset();
    books.roster.remind(gang, now + kGivingWayTime);
    announce(books, gang, {Refusal::kJobEnded}, "", now);
    return work;
  }
  if (gang.is_single() && !is_queued(books, gang.members.front())) {
    waiting->failure.reset();
    if (gang.reason.refusal == Refusal::kJobEnded) books.wake(gang.members.front());
    books.lift_gate(gang.members.front());
    announce(books, gang, {Refusal::kNotPlannedYet}, "", now);
    return work;
  }
  Time cooling_until;
  bool nominated = false;  // Room that is kept for one of its members is open to it, and to no other gang.
  for (const std::string& uid : gang.members) {
    cooling_until = std::max(cooling_until, books.roster.at(uid).setbacks.cooling_until);
    nominated |= !books.pending(uid).progress.nominated_node.empty();
  }
  if (now < cooling_until) {
    books.roster.remind(gang, cooling_until);
    announce(books, gang, {Refusal::kCoolDown}, "", now);
    return work;
  }

  std::shared_ptr<Failure>& failure = waiting->failure;
  if (gang.shape.sets.empty()) gang.shape = shape_of(gang.lineup, books.cluster);
  gang.shape.kept_off = reservations_against(books, gang, now);
  if (std::exchange(waiting->kept_off, gang.shape.kept_off) != gang.shape.kept_off && may_be_kept_off(gang))
    failure.reset();
  if (auto shared = nominated || (failure && failure->stands()) ? nullptr : failures_.find(gang.shape))
    failure = std::move(shared);
  if (failure && failure->stands() && failure->reason().refusal != Refusal::kRuledOut) {
    note_failure(gang, now);
    return work;
  }
  const auto open = books.open_holds.find(gang.namespace_name);
  if (gang.members.size() > 1 && open != books.open_holds.end() &&
      open->second >= books.limits().holds_per_namespace) {
    failure.reset();
    announce(books, gang, {Refusal::kHoldLimit}, "", now);
    return work;
  }
  return plan(gang, !nominated, now);
}

int64_t Queue::plan(Gang& gang, bool shares_failures, Time now) {
  Books& books = *books_;
  Proposal proposal = propose(books, gang);
  const GangRequest& needs = proposal.needs;
  const int64_t work = std::ssize(needs.sets) * std::ssize(books.cluster.nodes());
  const size_t unreserved = proposal.draft.mark();
  keep_off(books, gang.shape.kept_off, proposal.draft, now);
  // Most plans for a gang that has failed before fail again, and need no prices for that.
  Nodes plan;
  if (!std::get<Waiting>(gang.phase).failure || !plan_gang(needs, proposal.draft, nullptr).empty()) {
    books.scorer.refresh(now);
    plan = plan_in_cleared_room(books, gang, proposal);
    if (plan.empty()) plan = plan_gang(needs, proposal.draft, &books.scorer);
  }
  const bool has_room = !plan.empty();
  if (has_room && !gang.is_single() && has_doubts(books, gang))
    plan = plan_around_doubts(books, gang, proposal, now);
  if (!plan.empty()) {
    warn_of_unknown_keys(books, gang, needs);
    if (!gang.is_single()) warn_of_unknown_spread(books, proposal.uids.back(), *plan.back());
    note_backfill(books, gang, plan, now);
    grant(books, gang, proposal.uids, plan, now);
    books.line_has_changed = true;
    return work;
  }

  std::shared_ptr<Failure>& failure = std::get<Waiting>(gang.phase).failure;
  if (has_room) {
    failure = std::make_shared<Failure>(needs, Reason{Refusal::kRuledOut},
                                        objection_of_kube_scheduler(books, gang), 1);
  } else {
    const bool is_known = failure && (failure->reason().refusal == Refusal::kNoDomainHasRoom ||
                                      failure->reason().refusal == Refusal::kBehindReservation);
    const Time hopeless_until = is_known ? failure->hopeless_until : Time();
    const bool fills = is_known ? failure->fills_a_node : fills_a_node(needs, books.cluster);
    const bool has_reserved_room = proposal.draft.mark() > unreserved;
    proposal.draft.roll_back(unreserved);
    if (has_reserved_room && !plan_gang(needs, proposal.draft, nullptr).empty()) {
      failure = std::make_shared<Failure>(needs, Reason{Refusal::kBehindReservation}, "", 1);
    } else {
      const Miss miss = nearest_miss(needs, proposal.draft);
      failure = std::make_shared<Failure>(needs, why_unplaced(needs, books.cluster, is_known), miss.text(),
                                          miss.least_missing);
      failure->hopeless_until = hopeless_until;
    }
    failure->fills_a_node = fills;
    // A sibling that was granted a moment ago anchors the gang, though its shape does not say so yet.
    if (shares_failures && (!failure->is_anchored() || gang.lineup.anchored))
      failures_.share(gang.shape, failure);
    postpone_survey(books, gang);
  }
  note_failure(gang, now);
  return work * (1 + kCostOfAMiss);
}

void Queue::note_failure(Gang& gang, Time now) {
  const Failure& failure = *std::get<Waiting>(gang.phase).failure;
  books_->reservations_in_doubt |=
      gang.reason.refusal != failure.reason().refusal &&
      (failure.fills_a_node || gang.finds_victims || failure.reason().refusal == Refusal::kBehindReservation);
  gang.fills_a_node = failure.fills_a_node;
  announce(*books_, gang, failure.reason(), failure.remark(), now);
}

}  // namespace rayberth
