#include "placement/binding/binder.h"
#include "placement/workload/index.h"

namespace rayberth {
namespace {

// For a Binding to take effect and to show in the watch, even one that has to reconnect.
constexpr std::chrono::seconds kBindingTime(300);

}  // namespace

void Binder::send(const std::string& uid, bool dry_run) {
  Attempt& attempt = pods_.at(uid);
  attempt.stage = dry_run ? Stage::kDryRun : Stage::kSent;
  if (!dry_run) cluster_->note_out_of_hold(uid);
  effects_->emplace_back(
      Bind{{attempt.ticket, cluster_->pending(uid).ref(), cluster_->assumed(uid)->node->node.name}, dry_run});
}

std::string Binder::objection_to(const BindCall& call, Time now) const {
  constexpr const char* kUnapproved = "filter has not approved this node for this pod";
  const std::string& uid = call.pod.uid;
  if (queue_->find(uid) == nullptr) return kUnapproved;
  const PodNeeds& pod = cluster_->pending(uid);
  if (pod.name != call.pod.name || pod.namespace_name != call.pod.namespace_name)
    return "the UID is that of another pod";
  const Attempt* attempt = find_in(pods_, uid);
  const AssumedPod* assumed = cluster_->assumed(uid);
  if (attempt != nullptr && assumed == nullptr && !attempt->released_for.empty())
    return attempt->released_for;
  const NodeState* node = cluster_->node(call.node_name);
  if (attempt == nullptr || node == nullptr || !has(attempt->approved, node->id)) return kUnapproved;

  const Gang* gang = queue_->gang_of(uid);
  const bool single = gang != nullptr && gang->is_single();
  if (assumed == nullptr) {
    if (!single) return "the room planned for this member was released";
    // The choice was kube-scheduler's, or the time ran out while volumes were made ready.
    const Refusal refusal = check_node(pod, *node);
    return refusal == Refusal::kNone ? "" : std::string(text_of(refusal));
  }
  if (attempt->stage >= Stage::kSent) return std::string(text_of(Refusal::kBindingUnsure));
  if (const Refusal closed = check_open(pod.eligibility, *node);
      single && closed != Refusal::kNone && closed != Refusal::kCordoned)
    return std::string(text_of(closed));
  return single || assumed->in_hold || is_pinned(uid, now) ? "" : flaw_in(uid);
}

void Binder::take(const BindCall& call, Time now) {
  if (std::string objection = objection_to(call, now); !objection.empty()) {
    effects_->emplace_back(AnswerBind{call.ticket, AnswerBind::Result::kRefused, std::move(objection)});
    return;
  }
  const std::string& uid = call.pod.uid;
  refuse_open_bind(uid, "a later bind call has taken its place");
  pods_.at(uid).ticket = call.ticket;
  if (cluster_->assumed(uid) == nullptr) assume(uid, *cluster_->node(call.node_name), false);
  const bool dry_run = cluster_->assumed(uid)->in_hold;
  if (const Gang& gang = *queue_->gang_of(uid); !dry_run && !std::holds_alternative<Binding>(gang.phase))
    queue_->enter(gang, Binding());
  send(uid, dry_run);
}

void Binder::take_dry_run(const BindResult& result, const Gang& gang, Time now) {
  if (result.outcome != BindResult::Outcome::kAccepted) {
    return release_hold(gang,
                        fmt::format("the Binding of {} would fail: {}", result.call.pod.name, result.message),
                        Ending::kBroken, now);
  }
  pods_.at(result.call.pod.uid).stage = Stage::kArrived;
  const auto has_arrived = [&](const std::string& uid) { return stage_of(uid) == Stage::kArrived; };
  if (!std::all_of(gang.members.rbegin(), gang.members.rend(), has_arrived) || !review_hold(gang, now))
    return;
  close_hold(gang, Ending::kCompleted, now);
  queue_->enter(gang, Binding{now + cluster_->settings().groups.hold_time});
  queue_->note_changed(gang.spec.workload_id);
  for (const std::string& uid : gang.members) send(uid, false);
}

void Binder::take(const BindResult& result, Time now) {
  const std::string& uid = result.call.pod.uid;
  const bool accepted = result.outcome == BindResult::Outcome::kAccepted;
  const bool refused = result.outcome == BindResult::Outcome::kRefused;
  if (!result.dry_run) {
    effects_->emplace_back(AnswerBind{result.call.ticket,
                                      accepted ? AnswerBind::Result::kBound : AnswerBind::Result::kFailed,
                                      accepted ? "" : "cannot bind: " + result.message});
  }
  if (queue_->find(uid) == nullptr) return;
  if (const NodeState* node = cluster_->node(result.call.node_name); refused && node != nullptr)
    queue_->verdicts(uid).refuse(*node);
  Attempt& attempt = pods_[uid];
  if (attempt.ticket != result.call.ticket) return;
  const Gang& gang = *queue_->gang_of(uid);
  if (result.dry_run) return take_dry_run(result, gang, now);

  attempt.ticket = 0;
  attempt.stage = accepted ? Stage::kLanded : Stage::kPlanned;
  if (!refused) attempt.unsure_until = now + kBindingTime;
  Binding& binding = *queue_->edit<Binding>(gang);
  binding.any_bound |= accepted;
  if (accepted) return queue_->remind(gang, attempt.unsure_until);
  binding.refusal = result.message;
  if (nominator_->is_asleep(uid)) nominator_->wake(uid);
  review_binding(gang, now);
}

// Releases the members that nothing more can come of.
void Binder::review_binding(const Gang& gang, Time now) {
  const Binding binding = std::get<Binding>(gang.phase);
  const bool worth_retrying =
      binding.any_bound ||
      std::ranges::any_of(gang.members, [&](const std::string& uid) { return is_pinned(uid, now); });
  Strings over;
  for (const std::string& uid : gang.members) {
    if (stage_of(uid) == Stage::kSent) continue;
    const Time end = std::max(pods_.at(uid).unsure_until, worth_retrying ? binding.retries_end : now);
    if (end <= now) {
      over.push_back(uid);
    } else {
      queue_->remind(gang, end);
    }
  }
  if (over.empty()) return;
  const std::string message = "the member's room was released, because its Binding failed: " +
                              (binding.refusal.empty() ? "the pod was never seen bound" : binding.refusal);
  if (!gang.is_single()) announcer_->warn(over.front(), "HoldReleased", message);
  for (const std::string& uid : over) {
    counts_.expired_charges += pods_.at(uid).unsure_until == Time() ? 0 : 1;
    release_member(uid, message, Ending::kBroken, now);
  }
}

}  // namespace rayberth
