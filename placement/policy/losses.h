#pragma once

#include "placement/cluster/cluster.h"

// What is lost with a victim.
namespace rayberth {

// A group's bound pods, but for those that are being deleted.
PodEntries running_in(const std::string& group_key, const Cluster& cluster);

// The job that the pod helps, or else its own.
Job job_helped_by(const PodTraits& pod, const Cluster& cluster);

// The fewest pods with which the group is still a gang, or else enough `for_its_job`. No number is enough for
// the leader.
int64_t minimum_of(std::string_view set_name, const Workload& owner, bool for_its_job = false);

// The IDs of the workloads that cannot do without these pods: they lose their leader or their helper, or a
// set falls below its minimum.
std::set<std::string> ended_by(const PodEntries& victims, const Cluster& cluster);
// Of those, the ones whose jobs are requeued.
std::set<std::string> requeued_by(const PodEntries& victims, const Cluster& cluster, Time now);
// All that a requeue stops: the running pods of the workload and of its helper.
PodEntries running_for(const std::string& workload_id, const Cluster& cluster);

// The pods, and those that are evicted with them: a replica's other hosts, all of a gang that would fall
// below its minimum, and all of a job that is requeued. Pods that are being deleted already are left out.
PodEntries evicted_with(const PodEntries& victims, const Cluster& cluster, Time now);

// Those, and the workers that stay on their nodes but lose their work with a leader.
PodEntries lost_with(const PodEntries& victims, const Cluster& cluster, Time now);

}  // namespace rayberth
