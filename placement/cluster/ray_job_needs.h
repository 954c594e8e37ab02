#pragma once

#include "placement/cluster/ray_cluster_needs.h"
#include "placement/settings.h"

namespace rayberth {

// All that the engine knows of a RayJob. Numbers are seconds, and 0 where none is given.
struct RayJobNeeds {
  // KubeRay passes neither on to the RayCluster when it is edited.
  uint32_t max_runtime = 0;
  TemplateLimits template_limits;

  uint32_t deadline = 0;                  // activeDeadlineSeconds.
  Time fails_at = Time::max();            // By that, counted from when KubeRay began with the job.
  Time must_run_by = Time::max();         // By preRunningDeadlineSeconds, until it runs.
  std::optional<uint32_t> shuts_down_in;  // How long its cluster stays once it has ended; nothing for ever.
  bool has_ended = false;                 // Or has given up its present cluster, as when it is suspended.
  bool by_kueue = false;
  bool retries_without_head = false;  // KubeRay runs it again if its head is stopped.
  std::string borrowed_cluster;       // By clusterSelector: the name, scoped like a UID.

  bool operator==(const RayJobNeeds&) const = default;
};

// Throws BadValue.
RayJobNeeds decode_ray_job_needs(const Json& object);

}  // namespace rayberth
