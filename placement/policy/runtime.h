#pragma once

#include "placement/plan/timeline.h"

namespace rayberth {

// How long a pod will run, by its own word or that of its owners.
struct Limit {
  std::chrono::seconds declared{};  // 0 where nobody has said.
  bool endless = false;
  Time deadline = Time::max();     // A parent job's, which does not run from the pod's start.
  std::chrono::seconds lingers{};  // How long after the limit its room may still be taken.
  bool is_unsure = false;          // An owner may have raised or removed it, so nobody is evicted for it.

  bool is_declared() const { return declared.count() > 0; }
  // These two take the pod's start.
  Time end(Time start) const { return deadline == Time::max() ? start + declared : deadline; }
  Time room_free(Time start) const { return end(start) + lingers; }
};

// How long a job that declares no limit will run, by the last jobs like it. Nobody is evicted by it.
struct Guess {
  std::chrono::seconds mean{};
  std::chrono::seconds typical{};  // A few long runs raise it less than the mean.
};

Limit limit_of(const PodState& pod, const Cluster& cluster);

// That of the pending pod that runs longest. A leader that declares none ends with its workers.
Limit limit_of(const Strings& uids, const Cluster& cluster);
// Of pods with that limit that start then.
End end_of(const Limit& limit, End start, const QueueSettings& settings);

// These take a bound pod.
End end_of(const PodState& pod, const Cluster& cluster, Time now);
inline Time start_of(const PodState& pod) {
  return Time(std::chrono::seconds(pod.started_at));
}
// Time::max() for never.
Time overruns_from(const PodState& pod, const Cluster& cluster);
inline bool has_overrun(const PodState& pod, const Cluster& cluster, Time now) {
  return now >= overruns_from(pod, cluster);
}
// When a pod that is being deleted is taken to be stuck, as it is on a dead node or behind a finalizer.
Time stuck_from(const PodState& pod);
inline bool is_leaving(const PodState& pod, Time now) {
  return pod.deleting && now < stuck_from(pod);
}

}  // namespace rayberth
