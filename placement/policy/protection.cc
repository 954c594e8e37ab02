#include "placement/policy/protection.h"

#include "placement/policy/losses.h"

namespace rayberth {
namespace {

// That of its first worker. A leader can have run for long while they waited.
Time start_of_job(const PodState& pod, const Cluster& cluster) {
  const std::string& id = cluster.workloads().id_for(*pod.traits);
  Time first = Time::max();
  for (const PodEntry* other : cluster.workload(id) == nullptr ? PodEntries() : running_for(id, cluster)) {
    if (other->second.traits->is_worker()) first = std::min(first, start_of(other->second));
  }
  return first == Time::max() ? start_of(pod) : first;
}

Time reclaimable_from(const ParentJob* job, const Cluster& cluster) {
  const auto& delay = cluster.settings().eviction.reclaim_after;
  return !delay || job == nullptr || job->finished_at == Time::max() ? Time::max()
                                                                     : job->finished_at + *delay;
}

}  // namespace

bool is_protected(const PodState& pod, const Cluster& cluster, Time now) {
  const std::chrono::seconds time = cluster.settings().eviction.protect_for;
  if (time.count() == 0 || job_helped_by(*pod.traits, cluster).life(now) == Life::kEnded) return false;
  if (pod.node == nullptr) return true;
  return (pod.traits->is_leader() || now < start_of(pod) + time) && now < start_of_job(pod, cluster) + time;
}

bool is_reclaimable(const PodState& pod, const Cluster& cluster, Time now) {
  if (!cluster.settings().eviction.reclaim_after || pod.traits->is_leader()) return false;
  const Job job = cluster.job_of(*pod.traits);
  return now >= reclaimable_from(job.parent(), cluster) && job.life(now) == Life::kEnded;
}

bool is_any_reclaimable(const Cluster& cluster, Time now) {
  return cluster.settings().eviction.reclaim_after &&
         std::ranges::any_of(cluster.workloads().all(), [&](const auto& entry) {
           const auto may_go = [&](const PodEntry* pod) { return is_reclaimable(pod->second, cluster, now); };
           return now >= reclaimable_from(cluster.workloads().job_of(entry.second).parent(), cluster) &&
                  std::ranges::any_of(running_for(entry.first, cluster), may_go);
         });
}

Time next_release(const Cluster& cluster, Time now) {
  const EvictionSettings& settings = cluster.settings().eviction;
  Time next = Time::max();
  const auto note = [&](Time time) { next = time > now ? std::min(next, time) : next; };
  if (settings.reclaim_after) {
    for (const auto& [id, job] : cluster.workloads().parent_jobs()) note(reclaimable_from(&job, cluster));
  }
  if (settings.protect_for.count() > 0) {
    for (const auto& [uid, pod] : cluster.pods()) {
      if (pod.node != nullptr) note(start_of(pod) + settings.protect_for);
    }
  }
  return next;
}

}  // namespace rayberth
