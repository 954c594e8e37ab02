#include "placement/binding/binder.h"

namespace rayberth {

void Binder::take(const PodPending& change, Time now) {
  // kube-scheduler's cache may only be behind ours, and then it tries again within this.
  constexpr std::chrono::seconds kSecondTry(3);
  const std::string& uid = change.uid;
  const PodNeeds& pod = cluster_->pending(uid);
  if (change.is_respecified) enqueue(pod, now);
  const Gang* gang = queue_->gang_of(uid);
  if (gang == nullptr) return;
  const std::string& nominated = pod.progress.nominated_node;
  const bool is_refused_anew = pod.progress.refusal != change.before.refusal;
  const bool is_nominated_anew = nominated != change.before.nominated_node;
  const AssumedPod* assumed = cluster_->assumed(uid);
  if (gang->is_single()) {
    if (!gang->is_granted() && (is_refused_anew || is_nominated_anew)) queue_->activate(*gang);
  } else if (assumed == nullptr) {
    if (!is_nominated_anew || nominated.empty()) return;
    nominator_->note_nominated(uid);
    queue_->activate(*gang);
  } else if (const std::string& planned = assumed->node->node.name;
             std::holds_alternative<Held>(gang->phase) && !gang->is_deferred() && is_refused_anew &&
             is_schedulers_own(pod.progress.verdict) &&
             (nominated == planned || change.before.nominated_node == planned) &&
             stage_of(uid) == Stage::kPlanned && pods_.at(uid).give_up == Time::max()) {
    // The nomination of a sibling that has since moved may have been in its way.
    pods_.at(uid).give_up = now + kSecondTry;
    wake_soon(uid, now);
  }
}

void Binder::take(const PodSettled& change, Time now) {
  const std::string& uid = change.uid;
  const NodeState* node = change.has_gone ? nullptr : cluster_->pod(uid)->node;
  const AssumedPod* assumed = cluster_->assumed(uid);
  holds_in_doubt_ |=
      node != nullptr && node->assumed.pods > 0 && (assumed == nullptr || assumed->node != node);
  if (queue_->find(uid) == nullptr) return;
  const Gang* gang = queue_->gang_of(uid);
  if (node != nullptr && assumed != nullptr && gang != nullptr) {
    ++counts_.started;
    counts_.seconds_waited += std::chrono::duration<double>(now - gang->key.since).count();
  }
  const bool breaks_a_hold = assumed != nullptr && assumed->in_hold && gang != nullptr;
  if (Binding* binding = gang == nullptr ? nullptr : queue_->edit<Binding>(*gang))
    binding->any_bound |= node != nullptr;
  const std::string cause = node == nullptr ? "a member was deleted" : "a member was bound by someone else";
  refuse_open_bind(uid, cause);
  cluster_->forget(uid, node);
  queue_->remove(uid);
  nominator_->forget(uid);
  pods_.erase(uid);
  if (breaks_a_hold) release_hold(*gang, cause, Ending::kBroken, now);
}

void Binder::ring_alarms(Time now) {
  if (std::exchange(holds_in_doubt_, false)) {
    for (const Gang* gang : queue_->granted()) queue_->remind(*gang, now);
  }
  while (const Gang* gang = queue_->take_alarm(now)) {
    if (std::holds_alternative<Held>(gang->phase)) {
      review_hold(*gang, now);
    } else if (std::holds_alternative<Binding>(gang->phase)) {
      review_binding(*gang, now);
    } else {
      queue_->activate(*gang);
    }
  }
}

void Binder::clear(const std::string& cause) {
  for (const auto& [uid, pod] : queue_->pods()) {
    refuse_open_bind(uid, cause);
    cluster_->forget(uid);
  }
  pods_.clear();
  open_holds_.clear();
}

}  // namespace rayberth
