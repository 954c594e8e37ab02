#include "placement/cluster/limit.h"

namespace rayberth {

Limit limit_of(const PodState& pod, const Cluster& cluster) {
  using std::chrono::seconds;
  const Tenure& own = pod.tenure;
  if (own.max_runtime > 0) return {seconds(own.max_runtime)};
  const RayClusterNeeds* owner = cluster.ray_cluster(pod.kin->cluster_uid);
  if (owner != nullptr && owner->tenure.max_runtime > 0) return {seconds(owner->tenure.max_runtime)};
  if (own.deadline > 0) return {seconds(own.deadline)};
  if (owner == nullptr) return {.endless = own.is_service || own.is_fixture};
  return {seconds(cluster.deadline_of_job(owner->job_uid)), owner->tenure.is_service};
}

bool has_overrun(const PodState& pod, const Cluster& cluster, Time now) {
  const Limit limit = limit_of(pod, cluster);
  return limit.is_declared() && pod.started_at > 0 && now >= start_of(pod) + limit.declared;
}

Time stuck_from(const PodState& pod) {
  return pod.gone_by == 0 ? Time::max() : Time(std::chrono::seconds(pod.gone_by)) + std::chrono::minutes(5);
}

}  // namespace rayberth
