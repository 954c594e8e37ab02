#include "placement/policy/protection.h"

#include "placement/policy/losses.h"

namespace rayberth {
namespace {

// Members that are bound within this time of each other, as after a kubelet has rejected one, start as one.
constexpr std::chrono::minutes kOneStart(2);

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

const PodState* late_member_of(const std::string& workload_id, const Cluster& cluster, Time now) {
  if (cluster.unstarted().empty() || now < cluster.unstarted().begin()->first) return nullptr;
  const Workload* owner = cluster.workload(workload_id);
  if (owner == nullptr) return nullptr;
  Time first = Time::max();
  PodEntries late;
  for (const PodEntry* pod : running_for(workload_id, cluster)) {
    if (pod->second.traits->is_worker()) first = std::min(first, start_of(pod->second));
    if (now >= cluster.late_from(pod->second)) late.push_back(pod);
  }
  // A replacement that does not start says nothing of the others, which may be at work.
  std::erase_if(late, [&](const PodEntry* pod) { return start_of(pod->second) - kOneStart > first; });
  const bool is_needed = first != Time::max() && !ended_by(late, cluster).empty();
  return is_needed ? &late.front()->second : nullptr;
}

bool has_never_started(const PodState& pod, const Cluster& cluster, Time now) {
  const PodState* late = late_member_of(pod.traits->workload_id, cluster, now);
  if (late == nullptr) return false;
  const Workload& owner = *cluster.workload(pod.traits->workload_id);
  if (owner.rules.gang || cluster.job_of(*pod.traits).is_requeued(now)) return true;
  // Its other groups may be at work.
  return pod.in_gang &&
         (late->traits->is_leader() ||
          std::ranges::any_of(running_in(pod.traits->group_key, cluster), [&](const PodEntry* other) {
            return now >= cluster.late_from(other->second);
          }));
}

bool is_reclaimable(const PodState& pod, const Cluster& cluster, Time now) {
  if (has_never_started(pod, cluster, now)) return true;
  if (!cluster.settings().eviction.reclaim_after || pod.traits->is_leader()) return false;
  const Job job = cluster.job_of(*pod.traits);
  return now >= reclaimable_from(job.parent(), cluster) && job.life(now) == Life::kEnded;
}

bool is_any_reclaimable(const Cluster& cluster, Time now) {
  std::set<std::string_view> tried;
  for (const auto& [late_from, pod] : cluster.unstarted()) {
    if (now < late_from) break;
    const std::string& id = pod->second.traits->workload_id;
    if (tried.insert(id).second && late_member_of(id, cluster, now) != nullptr) return true;
  }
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
  if (const auto late = cluster.unstarted().lower_bound({now + Time::duration(1), nullptr});
      late != cluster.unstarted().end())
    note(late->first);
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
