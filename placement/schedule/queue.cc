#include "placement/schedule/queue.h"

#include "placement/schedule/announce.h"
#include "placement/schedule/holds.h"
#include "placement/schedule/survey.h"

namespace rayberth {
namespace {

// Against a plan, the work of finding out why there is none.
constexpr int64_t kCostOfAMiss = 3;

}  // namespace

void Queue::weigh(const Cluster::Changes& changes) {
  ++weighings_;
  for (Gang* gang : books_->roster.line()) {
    const auto* waiting = std::get_if<Waiting>(&gang->phase);
    if (waiting == nullptr || !waiting->failure) continue;
    waiting->failure->weigh(changes, weighings_, books_->cluster);
    if (!waiting->failure->stands()) books_->roster.make_due(*gang);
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
  if (auto shared = nominated || (failure && failure->stands()) ? nullptr : failures_.find(gang.shape))
    failure = std::move(shared);
  if (failure && failure->stands() && failure->reason().refusal != Refusal::kRuledOut) {
    announce(books, gang, failure->reason(), failure->remark(), now);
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
  books.scorer.refresh(now);
  Proposal proposal = propose(books, gang.lineup.cluster_uid, gang.lineup.parts);
  const GangNeeds& needs = proposal.needs;
  const int64_t work = std::ssize(needs.sets) * std::ssize(books.cluster.nodes());
  Nodes plan = plan_gang(needs, proposal.draft, &books.scorer);
  const bool has_room = !plan.empty();
  if (has_room && has_doubts(books, gang)) plan = plan_around_doubts(books, gang, proposal, now);
  if (!plan.empty()) {
    warn_of_unknown_keys(books, gang, needs);
    grant(books, gang, proposal.uids, plan, now);
    books.line_has_changed = true;
    return work;
  }

  std::shared_ptr<Failure>& failure = std::get<Waiting>(gang.phase).failure;
  if (has_room) {
    failure = std::make_shared<Failure>(needs, Reason{Refusal::kRuledOut},
                                        objection_of_kube_scheduler(books, gang), 1);
  } else {
    const bool fits_when_empty = failure && failure->reason().refusal == Refusal::kNoDomainHasRoom;
    const Miss miss = nearest_miss(needs, proposal.draft);
    failure = std::make_shared<Failure>(needs, why_unplaced(needs, books.cluster, fits_when_empty),
                                        miss.text(), miss.least_missing);
    // A sibling that was granted a moment ago anchors the gang, though its shape does not say so yet.
    if (shares_failures && (!failure->is_anchored() || gang.lineup.anchored))
      failures_.share(gang.shape, failure);
    postpone_survey(books, gang);
  }
  announce(books, gang, failure->reason(), failure->remark(), now);
  return work * (1 + kCostOfAMiss);
}

}  // namespace rayberth
