#pragma once

#include "placement/policy/runtime.h"

// The rules by which time alone makes a victim of a pod, other than its limit.
namespace rayberth {

// Whether its job is too young to be evicted for priority. A pending pod's would be.
bool is_protected(const PodState& pod, const Cluster& cluster, Time now);

// Whether it is a worker of a job that finished so long ago that anyone may have its room.
bool is_reclaimable(const PodState& pod, const Cluster& cluster, Time now);
bool is_any_reclaimable(const Cluster& cluster, Time now);

// When one of those answers may next change for a bound pod. Time::max() for never.
Time next_release(const Cluster& cluster, Time now);

// The member, bound with the first, that has kept the workload's gang from starting for longer than
// groups.readyTimeout. Null if there is none.
const PodState* late_member_of(const std::string& workload_id, const Cluster& cluster, Time now);
// Whether the pod is of such a gang. It is then reclaimable too.
bool has_never_started(const PodState& pod, const Cluster& cluster, Time now);

}  // namespace rayberth
