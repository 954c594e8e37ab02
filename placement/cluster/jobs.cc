#include "placement/cluster/jobs.h"

namespace rayberth {

const std::string& job_of(const Kin& pod, const Cluster& cluster) {
  const RayClusterNeeds* owner = cluster.ray_cluster(pod.cluster_uid);
  return owner == nullptr ? pod.owner : owner->job;
}

const RayJobNeeds* ray_job_of(const Kin& pod, const Cluster& cluster) {
  const RayClusterNeeds* owner = cluster.ray_cluster(pod.cluster_uid);
  return owner == nullptr ? nullptr : cluster.ray_job(owner->job_uid);
}

bool is_managed_by_kueue(const Kin& pod, const Cluster& cluster) {
  const RayClusterNeeds* owner = cluster.ray_cluster(pod.cluster_uid);
  const RayJobNeeds* job = ray_job_of(pod, cluster);
  return pod.by_kueue || (owner != nullptr && owner->by_kueue) || (job != nullptr && job->by_kueue);
}

Life life_of(const Kin& pod, const Cluster& cluster, Time now) {
  if (pod.cluster_uid.empty()) return Life::kLive;
  const RayClusterNeeds* owner = cluster.ray_cluster(pod.cluster_uid);
  if (owner == nullptr) return cluster.is_watched(Kind::kRayCluster) ? Life::kUnsure : Life::kLive;
  if (owner->has_ended) return Life::kEnded;
  if (owner->job_uid.empty() || cluster.is_borrowed(pod.namespace_name, *owner)) return Life::kLive;
  const RayJobNeeds* job = cluster.ray_job(owner->job_uid);
  if (job == nullptr) return cluster.is_watched(Kind::kRayJob) ? Life::kUnsure : Life::kLive;
  return job->has_ended || now >= last_chance_of(pod, cluster) ? Life::kEnded : Life::kLive;
}

Time last_chance_of(const Kin& pod, const Cluster& cluster) {
  const RayJobNeeds* job = ray_job_of(pod, cluster);
  return job == nullptr || job->has_ended ? Time::max() : std::min(job->fails_at, job->must_run_by);
}

bool survives_its_head(const Kin& pod, const Cluster& cluster) {
  const RayClusterNeeds* owner = cluster.ray_cluster(pod.cluster_uid);
  if (owner == nullptr || !owner->gets_new_head || cluster.is_borrowed(pod.namespace_name, *owner))
    return false;
  const RayJobNeeds* job = cluster.ray_job(owner->job_uid);
  return owner->job_uid.empty() || (job != nullptr && job->retries_without_head);
}

}  // namespace rayberth
