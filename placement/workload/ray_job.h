#pragma once

#include "placement/workload/suspension.h"

// What a RayJob says. These throw BadValue.
namespace rayberth {

inline constexpr const char* kRayVersion = "ray.io/v1";

// It reads a RayCluster's spec as well.
TemplateLimits decode_template_limits(const Json& cluster_spec);

ParentJob decode_ray_job(const Json& object, const PlacementSettings& settings);
std::string cluster_of_ray_job(const Json& object);

// Why a RayJob with this spec cannot be suspended and then run again.
enum class Unsuspendable : uint8_t { kNone, kBorrowsCluster, kInteractive, kKeepsCluster };
Unsuspendable obstacle_to_requeue(const Json& spec);

}  // namespace rayberth
