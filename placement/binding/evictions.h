#pragma once

#include <deque>

#include "placement/binding/effects.h"

namespace rayberth {

// Every real eviction, whatever its cause, from its order to its answer. It raises the Event that tells the
// victim why once the eviction is accepted; by then the victim can be gone, and its gang started.
class Evictions {
 public:
  // Both must outlive it.
  Evictions(const Cluster& cluster, Effects& effects) : cluster_(&cluster), effects_(&effects) {}

  // What a victim is told.
  struct Grounds {
    EvictionCause cause = EvictionCause::kPriority;
    std::string for_pod;
    std::string for_job;  // Where its job is told too.
  };

  // At once, or when the pods in `after` have drained. Until then the pod is marked, for the next leader's
  // sake.
  void evict(const PodEntry& pod, const Grounds& grounds, Strings after = {});
  // For a pod that goes when the Suspend for its workload is accepted. Pass that result on for each of these.
  void await_requeue(const PodEntry& pod, const Grounds& grounds);
  Strings awaiting_requeue(const std::string& workload_id) const;
  // For a pod that would have been evicted. It is told once, and so is its job.
  void withhold(const PodEntry& pod, const Grounds& grounds);
  void forget(const std::string& uid) { withheld_.erase(uid); }
  // In the next pass, and again for as long as it is refused.
  void drain(const Plan& plan, Time now);
  // Takes over the leaders that waited for their workers under whoever led before.
  void resume();
  // For a pod that kube-scheduler deletes.
  void note_preempted(const PodEntry& pod, const Grounds& grounds);

  void take(const EvictResult& result, Time now);
  void send_due(Time now);
  Time next_deadline() const;
  // Sends no more.
  void clear();

  const EvictionCounts& counts() const { return counts_; }
  const EvictionCounts& withheld_counts() const { return withheld_counts_; }

 private:
  struct Eviction {
    EvictionCause cause = EvictionCause::kPriority;
    Warn event;
    Time due = Time::max();  // That once it is sent.
    Strings after;
    bool repeats = false;
    bool was_refused = false;
    bool is_ours = true;  // Until we lose the lead.
    std::optional<JobEvent> job_event;
    std::string requeued;  // The ID of the workload, if it goes by a requeue.
  };

  Eviction eviction_of(const PodEntry& pod, const Grounds& grounds) const;
  // Says whether it is still of use.
  bool send(const std::string& uid, Eviction& eviction, Time now);
  void announce(Eviction eviction, EvictionCounts& counts);

  const Cluster* cluster_;
  Effects* effects_;
  std::map<std::string, Eviction> all_;  // By UID.
  std::set<std::string> withheld_;
  std::deque<JobEvent> told_;  // The last few, since each pod of a job brings the same.
  EvictionCounts counts_{};
  EvictionCounts withheld_counts_{};
};

inline PodRef ref_to(const PodEntry& pod) {
  return {pod.second.traits->namespace_name, pod.second.name, pod.first};
}

}  // namespace rayberth
