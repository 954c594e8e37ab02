#pragma once

#include "placement/workload/ray_job.h"

// Ray's adapter. A RayCluster is a workload, which its head leads, and a RayJob is the parent of one.
namespace rayberth {

void adopt_ray_pod(const Pod& pod, const Directives* rules, PodNeeds& needs);
Workload decode_ray_cluster(const Json& object, const PlacementSettings& settings);

inline constexpr Framework kRay{"RayCluster",   "RayJob",        adopt_ray_pod, decode_ray_cluster,
                                decode_ray_job, suspend_ray_job, resume_ray_job};

}  // namespace rayberth
