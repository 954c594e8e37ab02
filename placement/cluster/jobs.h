#pragma once

#include "placement/cluster/cluster.h"

// What a pod's owners say of the job that it is a part of.
namespace rayberth {

// As its users name it, such as `rayjob/tune` or `deployment/web`. Empty for a pod that has no owner.
const std::string& job_of(const Kin& pod, const Cluster& cluster);

// Null unless a RayJob owns the pod's RayCluster, and both are known.
const RayJobNeeds* ray_job_of(const Kin& pod, const Cluster& cluster);

bool is_managed_by_kueue(const Kin& pod, const Cluster& cluster);

enum class Life : uint8_t {
  kLive,
  kUnsure,  // The watches have yet to show an owner, or it has been deleted.
  kEnded,   // KubeRay keeps the cluster of such a job, and replaces its pods.
};

Life life_of(const Kin& pod, const Cluster& cluster, Time now);

// When KubeRay fails the job, if it has not started by then. Time::max() for never.
Time last_chance_of(const Kin& pod, const Cluster& cluster);

// Whether the job runs on, or runs again, when its head is evicted.
bool survives_its_head(const Kin& pod, const Cluster& cluster);

}  // namespace rayberth
