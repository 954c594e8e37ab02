#pragma once

#include "placement/cluster/cluster.h"

// What is lost with a victim.
namespace rayberth {

// A group's bound pods, but for those that are being deleted.
Tenants running_in(const std::string& group_key, const Cluster& cluster);

// The fewest pods with which the group is still a gang. No number is enough for the head.
int64_t minimum_of(const std::string& group_key, const std::string& cluster_uid,
                   const RayClusterNeeds& owner);

// The pods, and those that are evicted with them: a replica's other hosts, and all of a gang that would fall
// below its minimum. Pods that are being deleted already are left out.
Tenants casualties_of(const Tenants& victims, const Cluster& cluster, Time now);

// The casualties, and the workers that stay on their nodes but lose their work with a head.
Tenants losses_of(const Tenants& victims, const Cluster& cluster, Time now);

}  // namespace rayberth
