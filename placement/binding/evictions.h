#pragma once

#include "placement/binding/effects.h"

namespace rayberth {

// Every real eviction, whatever its cause, from its order to its answer. It raises the Event that tells the
// victim why once the eviction is accepted; by then the victim can be gone, and its gang started.
class Evictions {
 public:
  // Both must outlive it.
  Evictions(const Cluster& cluster, Effects& effects) : cluster_(&cluster), effects_(&effects) {}

  // At once, or when the pods in `after` have drained. Until then the pod is marked, for the next leader's
  // sake.
  void evict(const PodEntry& pod, EvictionCause cause, std::string why, Strings after = {});
  // In the next pass, and again for as long as it is refused.
  void drain(const Plan& plan, Time now);
  // Takes over the leaders that waited for their workers under whoever led before.
  void resume();
  // For a pod that kube-scheduler deletes.
  void note_preempted(const PodEntry& pod, std::string why);

  void take(const EvictResult& result, Time now);
  void send_due(Time now);
  Time next_deadline() const;
  // Sends no more.
  void clear();

  // By cause.
  const std::array<uint64_t, 4>& counts() const { return counts_; }

 private:
  struct Eviction {
    EvictionCause cause = EvictionCause::kPriority;
    Warn event;
    Time due = Time::max();  // That once it is sent.
    Strings after;
    bool repeats = false;
    bool was_refused = false;
    bool is_ours = true;  // Until we lose the lead.
  };

  // Says whether it is still of use.
  bool send(const std::string& uid, Eviction& eviction, Time now);
  void note_evicted(Eviction eviction);

  const Cluster* cluster_;
  Effects* effects_;
  std::map<std::string, Eviction> all_;  // By UID.
  std::array<uint64_t, 4> counts_{};
};

inline PodRef ref_to(const PodEntry& pod) {
  return {pod.second.traits->namespace_name, pod.second.name, pod.first};
}

}  // namespace rayberth
