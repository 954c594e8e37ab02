#include "placement/cluster/limit.h"

#include "placement/cluster/jobs.h"

namespace rayberth {
namespace {

using std::chrono::seconds;

// A pod keeps the annotations that it was created with, so a limit that is raised shows only on its owners.
uint32_t raised(const PodState& pod, const RayClusterNeeds* owner, const RayJobNeeds* job) {
  uint32_t limit = pod.tenure.max_runtime;
  if (owner == nullptr) return limit;
  const auto group = std::string_view(pod.kin->group_key).substr(pod.kin->cluster_uid.size() + 1);
  for (const TemplateLimits* limits :
       {&owner->template_limits, job == nullptr ? nullptr : &job->template_limits}) {
    if (limits != nullptr && limits->contains(group)) limit = std::max(limit, limits->find(group)->second);
  }
  return limit;
}

}  // namespace

Limit limit_of(const PodState& pod, const Cluster& cluster) {
  const Tenure& own = pod.tenure;
  const RayClusterNeeds* owner = cluster.ray_cluster(pod.kin->cluster_uid);
  const RayJobNeeds* job = owner == nullptr ? nullptr : cluster.ray_job(owner->job_uid);
  const seconds grace = cluster.settings().eviction.overrun_grace;
  Limit limit{.lingers = grace, .is_unsure = life_of(*pod.kin, cluster, {}) == Life::kUnsure};
  if (own.max_runtime > 0) {
    limit.declared = seconds(raised(pod, owner, job));
  } else if (job != nullptr && job->max_runtime > 0) {
    limit.declared = seconds(job->max_runtime);
  } else if (owner != nullptr && owner->tenure.max_runtime > 0) {
    limit.declared = seconds(owner->tenure.max_runtime);
    limit.is_unsure |= job != nullptr;
  } else if (own.deadline > 0) {
    // The kubelet enforces this one, and KubeRay the next.
    limit.declared = seconds(own.deadline);
    limit.lingers = {};
  } else if (job != nullptr && job->deadline > 0) {
    limit.declared = seconds(job->deadline);
    limit.deadline = job->fails_at;
    if (job->shuts_down_in) limit.lingers = std::min(seconds(*job->shuts_down_in), grace);
  } else {
    limit.endless = owner == nullptr ? own.is_service || own.is_fixture : owner->tenure.is_service;
  }
  return limit;
}

Time overruns_from(const PodState& pod, const Cluster& cluster) {
  const Limit limit = limit_of(pod, cluster);
  if (!limit.is_declared() || limit.is_unsure || pod.started_at == 0) return Time::max();
  return limit.end(start_of(pod)) + cluster.settings().eviction.overrun_grace;
}

Time stuck_from(const PodState& pod) {
  return pod.gone_by == 0 ? Time::max() : Time(std::chrono::seconds(pod.gone_by)) + std::chrono::minutes(5);
}

}  // namespace rayberth
