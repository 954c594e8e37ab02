#include "placement/binding/nominator.h"

#include "placement/workload/index.h"

namespace rayberth {

const Nominator::Asked& Nominator::at(const std::string& uid) const {
  static const Asked nothing;
  const Asked* asked = find_in(pods_, uid);
  return asked == nullptr ? nothing : *asked;
}

void Nominator::wake(const std::string& uid, std::optional<std::string> nomination) {
  Asked& asked = pods_[uid];
  asked.asleep = false;
  if (nomination) asked.nomination = nomination;
  const PodNeeds& pod = cluster_->pending(uid);
  const AssumedPod* assumed = cluster_->assumed(uid);
  const bool goes_to_closed_node =
      assumed != nullptr ? taints_->may_be_closed(*assumed->node) : !asked.preempting_on.empty();
  effects_->emplace_back(
      Wake{pod.ref(), std::move(nomination), goes_to_closed_node && !pod.tolerates_closure});
}

void Nominator::cancel_wakes(const std::string& uid) {
  std::erase_if(*effects_, [&](const Effect& effect) {
    const auto* wake = std::get_if<Wake>(&effect);
    return wake != nullptr && wake->pod.uid == uid;
  });
}

void Nominator::lift_gate(const std::string& uid) {
  if (!is_gated(uid)) return;
  pods_[uid].gate_lifted = true;
  const PodNeeds& pod = cluster_->pending(uid);
  effects_->emplace_back(LiftGate{pod.ref(), zone_pin_for(*cluster_, pod)});
}

Time Nominator::withdraw_nomination(const std::string& uid, Time now) {
  if (cluster_->pending(uid).progress.nominated_node.empty() || nomination(uid) == "") return Time::max();
  if (now < at(uid).preempting_until) return at(uid).preempting_until;
  wake(uid, "");
  return Time::max();
}

void Nominator::note_preempting(const std::string& uid, const std::string& node_name, Time now) {
  // Long enough for victims to terminate.
  constexpr auto kPreemptionTime = std::chrono::minutes(5);
  Asked& asked = pods_[uid];
  asked.preempting_on = node_name;
  asked.preempting_until = node_name.empty() ? Time() : now + kPreemptionTime;
  if (!node_name.empty()) asked.nomination.reset();
}

void Nominator::note_lost(std::string uid, Time now) {
  due_.emplace(now + std::chrono::seconds(2), std::move(uid));
}

void Nominator::wake_at(const std::string& uid, Time time) {
  if (time != Time::max()) due_.emplace(time, uid);
}

void Nominator::wake_due(Time now) {
  for (; next_deadline() <= now; due_.erase(due_.begin())) {
    const std::string& uid = due_.begin()->second;
    Asked* asked = find_in(pods_, uid);
    if (asked == nullptr) continue;
    wake(uid, asked->nomination);
    if (std::exchange(asked->gate_lifted, false)) lift_gate(uid);
  }
}

}  // namespace rayberth
