#pragma once

#include "placement/workload/ray_job.h"

// Ray's adapter. A RayCluster is a workload, which its head leads, and a RayJob is the parent of one.
namespace rayberth {

void adopt_ray_pod(const Pod& pod, const Directives* rules, PodNeeds& needs);
Workload decode_ray_cluster(const Json& object, const PlacementSettings& settings);

inline constexpr Framework kRay{.adopt = adopt_ray_pod,
                                .workload_kind = "RayCluster",
                                .decode_workload = decode_ray_cluster,
                                .parent_kind = "RayJob",
                                .decode_parent = decode_ray_job,
                                .attempt_of = cluster_of_ray_job};

}  // namespace rayberth
