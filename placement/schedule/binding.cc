#include "placement/schedule/binding.h"

#include "placement/schedule/holds.h"

namespace rayberth {
namespace {

using Outcome = BindResult::Outcome;
using Stage = Promise::Stage;

// For a Binding to take effect and to show in the watch, even one that has to reconnect.
constexpr std::chrono::seconds kBindingTime(300);

void send(Books& books, const std::string& uid, bool dry_run) {
  Promise& promise = *books.ledger.find(uid);
  promise.stage = dry_run ? Stage::kRehearsing : Stage::kSent;
  promise.in_hold = dry_run;
  const BindCall call{books.roster.at(uid).ticket, books.pending(uid).ref(), promise.node->node.name};
  books.effects.emplace_back(Bind{call, dry_run});
}

std::string objection_to(Books& books, const BindCall& call, Time now) {
  const std::string& uid = call.pod.uid;
  const Member* member = books.roster.find(uid);
  const NodeState* node = books.cluster.node(call.node_name);
  const Promise* promise = books.ledger.find(uid);
  if (member == nullptr) return "filter has not approved this node for this pod";
  const PodNeeds& pod = books.pending(uid);
  if (pod.name != call.pod.name || pod.namespace_name != call.pod.namespace_name)
    return "the UID is that of another pod";
  if (promise == nullptr && !member->setbacks.last.empty()) return member->setbacks.last;
  if (node == nullptr || !has(member->approved, node->id))
    return "filter has not approved this node for this pod";
  const bool single = member->gang != nullptr && member->gang->is_single();
  if (promise == nullptr) {
    if (!single) return "the room planned for this member was released";
    // The choice was kube-scheduler's, or the promise ran out while volumes were made ready.
    const Refusal refusal = check_node(pod, *node);
    return refusal == Refusal::kNone ? "" : std::string(text_of(refusal));
  }
  if (promise->stage >= Stage::kSent) return std::string(text_of(Refusal::kBindingUnsure));
  if (single && !node->leaving.empty()) return std::string(text_of(Refusal::kLeaving));
  return single || promise->in_hold || promise->is_pinned(now) ? "" : flaw_in(books, uid);
}

void open_barrier(Books& books, Gang& gang, Time now) {
  if (!review_hold(books, gang, now)) return;
  close_hold(books, gang, Ending::kCompleted);
  books.roster.enter(gang, Binding{now + books.limits().hold_time});
  books.roster.unsettle_family(gang.lineup.workload_id);
  for (const std::string& uid : gang.members) send(books, uid, false);
}

void take_rehearsal(Books& books, const BindResult& result, Gang& gang, Time now) {
  if (result.outcome != Outcome::kAccepted) {
    return release_hold(books, gang,
                        fmt::format("the Binding of {} would fail: {}", result.call.pod.name, result.message),
                        Ending::kBroken, now);
  }
  books.ledger.find(result.call.pod.uid)->stage = Stage::kArrived;
  const auto has_arrived = [&](const std::string& uid) {
    return books.ledger.find(uid)->stage == Stage::kArrived;
  };
  if (std::all_of(gang.members.rbegin(), gang.members.rend(), has_arrived)) open_barrier(books, gang, now);
}

}  // namespace

void take_bind_call(Books& books, const BindCall& call, Time now) {
  if (std::string objection = objection_to(books, call, now); !objection.empty()) {
    books.effects.emplace_back(AnswerBind{call.ticket, AnswerBind::Result::kRefused, std::move(objection)});
    return;
  }
  const std::string& uid = call.pod.uid;
  Member& member = books.roster.at(uid);
  books.refuse_open_bind(uid, "a later bind call has taken its place");
  member.ticket = call.ticket;
  if (books.ledger.find(uid) == nullptr)
    books.ledger.promise(books.pending(uid), *books.cluster.node(call.node_name));
  const bool dry_run = books.ledger.find(uid)->in_hold;
  if (!dry_run && !std::holds_alternative<Binding>(member.gang->phase))
    books.roster.enter(*member.gang, Binding());
  send(books, uid, dry_run);
}

void take_bind_result(Books& books, const BindResult& result, Time now) {
  const std::string& uid = result.call.pod.uid;
  const bool accepted = result.outcome == Outcome::kAccepted;
  if (!result.dry_run) {
    books.effects.emplace_back(AnswerBind{result.call.ticket,
                                          accepted ? AnswerBind::Result::kBound : AnswerBind::Result::kFailed,
                                          accepted ? "" : "cannot bind: " + result.message});
  }
  Member* member = books.roster.find(uid);
  if (member == nullptr) return;
  const NodeState* node = books.cluster.node(result.call.node_name);
  if (result.outcome == Outcome::kRefused && node != nullptr) member->setbacks.bar(*node);
  if (member->ticket != result.call.ticket) return;
  Gang& gang = *member->gang;
  if (result.dry_run) return take_rehearsal(books, result, gang, now);

  member->ticket = 0;
  Promise& promise = *books.ledger.find(uid);
  auto& binding = std::get<Binding>(gang.phase);
  promise.stage = accepted ? Stage::kLanded : Stage::kPlanned;
  if (result.outcome != Outcome::kRefused) promise.unsure_until = now + kBindingTime;
  binding.any_bound |= accepted;
  if (accepted) return books.roster.remind(gang, promise.unsure_until);
  binding.refusal = result.message;
  if (member->asleep) books.wake(uid);
  review_binding(books, gang, now);
}

void review_binding(Books& books, Gang& gang, Time now) {
  const Binding binding = std::get<Binding>(gang.phase);
  const auto is_pinned = [&](const std::string& uid) { return books.ledger.find(uid)->is_pinned(now); };
  const bool worth_retrying = binding.any_bound || std::ranges::any_of(gang.members, is_pinned);
  Strings over;
  for (const std::string& uid : gang.members) {
    const Promise& promise = *books.ledger.find(uid);
    if (promise.stage == Stage::kSent) continue;
    const Time end = std::max(promise.unsure_until, worth_retrying ? binding.retries_end : now);
    if (end <= now) {
      over.push_back(uid);
    } else {
      books.roster.remind(gang, end);
    }
  }
  if (over.empty()) return;
  const std::string message = "the member's room was released, because its Binding failed: " +
                              (binding.refusal.empty() ? "the pod was never seen bound" : binding.refusal);
  if (!gang.is_single()) books.warn(over.front(), "HoldReleased", message);
  for (const std::string& uid : over) {
    books.counts.expired_charges += books.ledger.find(uid)->unsure_until == Time() ? 0 : 1;
    release_member(books, uid, message, Ending::kBroken, now);
  }
}

}  // namespace rayberth
