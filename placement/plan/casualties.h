#pragma once

#include "placement/cluster/limit.h"
#include "placement/plan/clearing.h"

namespace rayberth {

// A group's bound pods, but for those that are being deleted.
Tenants running_in(const std::string& group_key, const Cluster& cluster);

// The fewest pods with which the group is still a gang. No number is enough for the head.
int64_t minimum_of(const std::string& group_key, const std::string& cluster_uid,
                   const RayClusterNeeds& owner);

// Whether all these pods may go at once.
bool budgets_allow(const Tenants& pods, const Cluster& cluster);

// The pods, and those that are of no use without them: a replica's other hosts, and all of a gang that would
// fall below its minimum. Pods that are being deleted already are left out.
Tenants casualties_of(const Tenants& victims, const Cluster& cluster);

// Whom a pod or gang may evict.
struct Licence {
  int32_t priority = 0;
  bool preempts = false;         // Pods of lower priority.
  bool overruns = false;         // Pods of no higher priority that are past their declared limit.
  std::string cluster_uid;       // Its own pods are never victims.
  std::set<std::string> spared;  // UIDs.
};

// Whether every casualty of these victims may go, within the disruption budgets.
bool may_evict(const Tenants& victims, const Licence& licence, const Cluster& cluster, Time now);

// The place where evictions do least harm, with the casualties in `leaving`, beside any pods that are on
// their way out already and whose room the plan needs.
std::optional<Clearing> choose_victims(const GangNeeds& gang, Draft& draft, Licence licence, Time now);

}  // namespace rayberth
