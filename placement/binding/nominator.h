#pragma once

#include "placement/binding/taints.h"

namespace rayberth {

// Has kube-scheduler try the queue's pods: it wakes and nominates them and lifts their gates, and remembers
// what the watch may not show yet.
class Nominator {
 public:
  // All must outlive it.
  Nominator(const Cluster& cluster, const Taints& taints, Effects& effects)
      : cluster_(&cluster), taints_(&taints), effects_(&effects) {}

  void wake(const std::string& uid, std::optional<std::string> nomination = std::nullopt);
  // Time::max() is never.
  void wake_at(const std::string& uid, Time time);
  // Takes back those that have not been handed out yet.
  void cancel_wakes(const std::string& uid);
  void lift_gate(const std::string& uid);
  // A pod that waits holds nothing in kube-scheduler's books either, but for the room that it has preempted
  // for. Returns when to call again, if that is needed.
  Time withdraw_nomination(const std::string& uid, Time now);

  bool is_gated(const std::string& uid) const {
    return cluster_->pending(uid).has_our_gate && !at(uid).gate_lifted;
  }
  // It was refused, and has not been woken since.
  bool is_asleep(const std::string& uid) const { return at(uid).asleep; }
  // The last that we asked for.
  const std::optional<std::string>& nomination(const std::string& uid) const { return at(uid).nomination; }
  const std::string& preempting_on(const std::string& uid) const { return at(uid).preempting_on; }

  void note_asleep(const std::string& uid, bool asleep) { pods_[uid].asleep = asleep; }
  // kube-scheduler has nominated it by itself.
  void note_nominated(const std::string& uid) { pods_[uid].nomination.reset(); }
  // An empty name says that it was not allowed to.
  void note_preempting(const std::string& uid, const std::string& node_name, Time now);

  void note_lost(std::string uid, Time now);
  // Also repeats what was lost.
  void wake_due(Time now);
  Time next_deadline() const { return due_.empty() ? Time::max() : due_.begin()->first; }

  void forget(const std::string& uid) { pods_.erase(uid); }
  void clear() { *this = {*cluster_, *taints_, *effects_}; }

 private:
  struct Asked {
    std::optional<std::string> nomination;
    bool gate_lifted = false;
    bool asleep = false;
    std::string preempting_on;
    Time preempting_until;
  };

  const Asked& at(const std::string& uid) const;

  const Cluster* cluster_;
  const Taints* taints_;
  Effects* effects_;
  std::unordered_map<std::string, Asked> pods_;
  std::set<std::pair<Time, std::string>> due_;
};

}  // namespace rayberth
