#include "placement/actions/allocate_pod.h"
#include "placement/binding/binder.h"
#include "placement/queue/wakers.h"
#include "placement/workload/index.h"

namespace rayberth {
namespace {

using std::chrono::seconds;

// For a pod that has been woken to come for its room. kube-scheduler backs off for up to 10 s.
constexpr auto kTurnTime = seconds(12);

}  // namespace

void Binder::enqueue(const PodNeeds& pod, Time now) {
  const Gang* gang = queue_->gang_of(pod.uid);
  const bool leaves_a_gang = gang != nullptr && !gang->is_single() && !is_ganged(pod, *cluster_);
  if (!queue_->add(pod, now)) return;
  if (leaves_a_gang || !queue_->serves(pod)) nominator_->lift_gate(pod.uid);
  gang = queue_->gang_of(pod.uid);
  if (gang != nullptr && gang->is_granted()) {
    holds_in_doubt_ = true;
  } else if (gang != nullptr && gang->is_single()) {
    if (nominator_->is_gated(pod.uid) || pod.progress.verdict != SchedulerVerdict::kNone ||
        queue_->at(pod.uid).backoff.attempts > 0)
      queue_->activate(*gang);
    if (nominator_->is_asleep(pod.uid)) nominator_->wake(pod.uid);
  }
}

void Binder::assume(const std::string& uid, const NodeState& node, bool in_hold) {
  cluster_->assume(cluster_->pending(uid), node, in_hold);
  Attempt& attempt = pods_[uid];
  attempt.stage = Stage::kPlanned;
  attempt.wake_again = attempt.give_up = Time::max();
  attempt.unsure_until = {};
}

void Binder::seat(const std::string& uid, const NodeState& node) {
  const Gang& gang = *queue_->gang_of(uid);
  const Held* held = std::get_if<Held>(&gang.phase);
  assume(uid, node, held != nullptr && !held->alone);
  pods_[uid].approved.clear();
  // kube-scheduler tries a nominated node first, which spares each member a scan of the cluster.
  const bool is_advised = gang.is_single() && leaves_choice_open(*cluster_, cluster_->pending(uid));
  nominator_->wake(uid, is_advised ? std::nullopt : std::optional(node.node.name));
  nominator_->lift_gate(uid);
  queue_->note_changed(gang.spec.workload_id);
}

bool Binder::may_grant(const Gang& gang, Time now) const {
  const auto has_failed = [&](const std::string& uid) { return queue_->at(uid).backoff.attempts > 0; };
  return gang.members.size() == 1 || !has_most_holds(gang.namespace_name) ||
         (now < open_holds_.at(gang.namespace_name).stalls_at &&
          std::ranges::none_of(gang.members, has_failed));
}

void Binder::grant(const Gang& gang, const Plan& plan, Time now) {
  if (gang.members.size() == 1 || !has_most_holds(gang.namespace_name))
    return open_hold(gang, plan.placements, now);
  queue_->enter(gang, Held{.expires = Time::max(), .is_deferred = true});
  queue_->note_reason(gang, {Refusal::kHoldLimit}, now);
  queue_->remind(gang, open_holds_.at(gang.namespace_name).stalls_at);
  for (const Placement& member : plan.placements) assume(member.uid, *member.node, true);
  queue_->note_changed(gang.spec.workload_id);
}

void Binder::open_hold(const Gang& gang, const std::vector<Placement>& members, Time now) {
  const PlacementSettings& settings = cluster_->settings();
  const bool alone = members.size() == 1;
  Time expires = now + (alone ? settings.charge_time : settings.groups.hold_time);
  if (gang.is_single()) {
    PodBackoff& backoff = queue_->backoff(gang.members.front());
    backoff.until = now + seconds(++backoff.attempts);
    expires = std::min(expires, now + kTurnTime);
  }
  queue_->enter(gang, Held{expires, alone});
  queue_->remind(gang, expires);
  if (!alone) ++open_holds_.try_emplace(gang.namespace_name, 0, now + kTurnTime).first->second.open;
  for (const Placement& member : members) seat(member.uid, *member.node);
}

// For a deferred gang, of which kube-scheduler knows nothing yet.
void Binder::withdraw(const Gang& gang, Time now) {
  for (const std::string& uid : Strings(gang.members)) {
    cluster_->forget(uid);
    queue_->detach(uid);
    enqueue(cluster_->pending(uid), now);
  }
}

void Binder::grant_at_once(const Gang& gang, const NodeState& node, Time now) {
  const std::string& uid = gang.members.front();
  const Time expires = now + cluster_->settings().charge_time;
  assume(uid, node, false);
  pods_[uid].stage = Stage::kAnswered;
  announcer_->warn_of_unknown_spread(uid, node);
  queue_->enter(gang, Held{expires, true});
  queue_->remind(gang, expires);
}

bool Binder::has_most_holds(const std::string& namespace_name) const {
  const Holds* holds = find_in(open_holds_, namespace_name);
  return holds != nullptr && holds->open >= cluster_->settings().groups.holds_per_namespace;
}

size_t Binder::open_holds() const {
  size_t all = 0;
  for (const auto& [name, holds] : open_holds_) all += holds.open;
  return all;
}

void Binder::note_asked(const std::string& uid) {
  nominator_->note_asleep(uid, false);
  pods_[uid].released_for.clear();
}

void Binder::note_answered(const std::string& uid) {
  refuse_open_bind(uid, "kube-scheduler has begun again with this pod");
  Attempt& attempt = pods_.at(uid);
  attempt.stage = Stage::kAnswered;
  attempt.wake_again = attempt.give_up = Time::max();
  nominator_->cancel_wakes(uid);
}

void Binder::wake_soon(const std::string& uid, Time now) {
  queue_->remind(*queue_->gang_of(uid), pods_.at(uid).wake_again = now + seconds(1));
}

void Binder::refuse_open_bind(const std::string& uid, std::string error) {
  if (cluster_->assumed(uid) == nullptr || stage_of(uid) == Stage::kSent) return;
  if (const uint64_t ticket = std::exchange(pods_.at(uid).ticket, 0); ticket != 0)
    effects_->emplace_back(AnswerBind{ticket, AnswerBind::Result::kRefused, std::move(error)});
}

std::string Binder::flaw_in(const std::string& uid) const {
  const AssumedPod& assumed = *cluster_->assumed(uid);
  const PodNeeds& pod = cluster_->pending(uid);
  const NodeState& node = *assumed.node;
  if (!is_eligible(pod.eligibility, node))
    return fmt::format("node {} was cordoned, changed or removed", node.node.name);
  if (pod.request != assumed.amounts) return "a member's requests were changed";
  if (fits(pod.request, with(node.free, assumed.amounts))) return "";
  return fmt::format("another scheduler took the room on node {}", node.node.name);
}

void Binder::close_hold(const Gang& gang, Ending ending, Time now) {
  if (std::get<Held>(gang.phase).alone) {
    counts_.expired_charges += ending == Ending::kExpired ? 1 : 0;
    return;
  }
  ++counts_.holds.at(static_cast<size_t>(ending));
  const bool was_at_limit = has_most_holds(gang.namespace_name);
  Holds& holds = open_holds_.at(gang.namespace_name);
  if (ending == Ending::kCompleted) holds.stalls_at = now + kTurnTime;
  if (--holds.open == 0) open_holds_.erase(gang.namespace_name);
  if (!was_at_limit) return;
  for (const Gang* next : queue_->granted()) {
    if (!next->is_deferred() || next->namespace_name != gang.namespace_name) continue;
    std::vector<Placement> members;
    for (const std::string& uid : next->members) members.emplace_back(uid, cluster_->assumed(uid)->node);
    open_hold(*next, members, now);
    return;
  }
  for (const Gang* other : queue_->waiting()) {
    if (is_woken_by(other->reason.refusal, Waker::kHoldEnded) && other->namespace_name == gang.namespace_name)
      queue_->activate(*other);
  }
}

void Binder::release_member(const std::string& uid, const std::string& message, Ending ending, Time now) {
  refuse_open_bind(uid, message);
  cluster_->forget(uid);
  if (!queue_->gang_of(uid)->is_single()) {
    // The pause also lets kube-scheduler forget the members it had assumed, before the next plan.
    PodBackoff& backoff = queue_->backoff(uid);
    const bool is_first_mishap = backoff.attempts == 0 && ending == Ending::kBroken;
    backoff.until =
        now + (is_first_mishap ? seconds(1) : backoff_after(backoff.attempts, cluster_->settings().groups));
    ++backoff.attempts;
    pods_[uid].released_for = message;
    pods_[uid].approved.clear();
    nominator_->wake(uid, "");  // A waiting gang holds nothing, in kube-scheduler's books either.
  }
  queue_->detach(uid);
  enqueue(cluster_->pending(uid), now);
}

void Binder::release_hold(const Gang& gang, const std::string& cause, Ending ending, Time now) {
  if (gang.is_deferred()) return withdraw(gang, now);
  close_hold(gang, ending, now);
  const std::string message = "the gang's hold was released, because " + cause;
  const Strings members = gang.members;
  const auto name = [&](const std::string& uid) -> const std::string& { return cluster_->pending(uid).name; };
  announcer_->warn(*std::ranges::min_element(members, {}, name), "HoldReleased", message);
  for (const std::string& uid : members) release_member(uid, message, ending, now);
}

void Binder::release_ruled_out(const std::string& uid, Time now) {
  const Gang& gang = *queue_->gang_of(uid);
  const NodeState& node = *cluster_->assumed(uid)->node;
  queue_->verdicts(uid).refuse(node);
  for (const std::string& other : gang.members) {
    if (queue_->serves(cluster_->pending(other))) queue_->verdicts(other).probe = NodeVerdicts::Probe::kDue;
  }
  release_hold(gang, fmt::format("kube-scheduler ruled out node {} for a member", node.node.name),
               Ending::kBroken, now);
}

void Binder::expire(const Gang& gang, Time now) {
  if (gang.is_deferred()) return withdraw(gang, now);
  if (gang.is_single()) {
    ++counts_.expired_charges;
    return release_member(std::string(gang.members.front()), "", Ending::kExpired, now);
  }
  size_t arrived = 0;
  for (const std::string& uid : gang.members) {
    if (stage_of(uid) == Stage::kPlanned && is_schedulers_own(cluster_->pending(uid).progress.verdict))
      return release_ruled_out(std::string(uid), now);
    arrived += stage_of(uid) >= Stage::kDryRun ? 1 : 0;
  }
  release_hold(gang,
               fmt::format("only {} of {} members were ready to bind in time", arrived, gang.members.size()),
               Ending::kExpired, now);
}

bool Binder::review_hold(const Gang& gang, Time now) {
  const Time expires =
      gang.is_deferred() ? open_holds_.at(gang.namespace_name).stalls_at : std::get<Held>(gang.phase).expires;
  if (now >= expires) {
    expire(gang, now);
    return false;
  }
  queue_->remind(gang, expires);
  if (gang.is_single()) return true;
  for (const std::string& uid : gang.members) {
    if (const std::string flaw = flaw_in(uid); !flaw.empty()) {
      release_hold(gang, flaw, Ending::kBroken, now);
      return false;
    }
    Attempt& attempt = pods_.at(uid);
    if (attempt.stage != Stage::kPlanned) continue;
    if (now >= attempt.give_up) {
      release_ruled_out(std::string(uid), now);
      return false;
    }
    if (now >= attempt.wake_again) {
      attempt.wake_again = Time::max();
      nominator_->wake(uid, cluster_->assumed(uid)->node->node.name);
    }
    queue_->remind(gang, std::min(attempt.wake_again, attempt.give_up));
  }
  return true;
}

}  // namespace rayberth
