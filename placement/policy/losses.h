#pragma once

#include "placement/cluster/cluster.h"

// What is lost with a victim.
namespace rayberth {

// A group's bound pods, but for those that are being deleted.
PodEntries running_in(const std::string& group_key, const Cluster& cluster);

// The fewest pods with which the group is still a gang. No number is enough for the leader.
int64_t minimum_of(std::string_view set_name, const Workload& owner);

// The pods, and those that are evicted with them: a replica's other hosts, and all of a gang that would fall
// below its minimum. Pods that are being deleted already are left out.
PodEntries evicted_with(const PodEntries& victims, const Cluster& cluster, Time now);

// Those, and the workers that stay on their nodes but lose their work with a leader.
PodEntries lost_with(const PodEntries& victims, const Cluster& cluster, Time now);

}  // namespace rayberth
