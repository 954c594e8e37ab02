#pragma once

#include "placement/cluster/cluster.h"

namespace rayberth {

// How long a pod will run, by its own word or that of its owners.
struct Limit {
  std::chrono::seconds declared{};  // 0 where nobody has said.
  bool endless = false;

  bool is_declared() const { return declared.count() > 0; }
};

Limit limit_of(const PodState& pod, const Cluster& cluster);

// These take a bound pod.
inline Time start_of(const PodState& pod) {
  return Time(std::chrono::seconds(pod.started_at));
}
bool has_overrun(const PodState& pod, const Cluster& cluster, Time now);
// When a pod that is being deleted is taken to be stuck, as it is on a dead node or behind a finalizer.
Time stuck_from(const PodState& pod);
inline bool is_leaving(const PodState& pod, Time now) {
  return pod.deleting && now < stuck_from(pod);
}

}  // namespace rayberth
