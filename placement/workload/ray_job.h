#pragma once

#include "placement/workload/framework.h"

// A RayJob: what it says, and how it is suspended and resumed. These throw BadValue.
namespace rayberth {

inline constexpr const char* kRayVersion = "ray.io/v1";

// These two read a RayCluster's parts as well. A limit that is absent or mistyped is 0.
uint32_t decode_max_runtime(const Json& metadata);
TemplateLimits decode_template_limits(const Json& cluster_spec);

ParentJob decode_ray_job(const Json& object, const PlacementSettings& settings);

bool wants_requeue(const ObjectMeta& job, const PlacementSettings& settings);
// Why a RayJob with this spec cannot be suspended and then run again.
enum class Unsuspendable : uint8_t { kNone, kBorrowsCluster, kInteractive, kKeepsCluster };
Unsuspendable obstacle_to_requeue(const Json& spec);

Json suspend_ray_job(const Json& object, const Requeue& requeue, const PlacementSettings& settings);
Resumption resume_ray_job(const Json& object);

}  // namespace rayberth
