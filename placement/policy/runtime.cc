#include "placement/policy/runtime.h"

namespace rayberth {
namespace {

using std::chrono::seconds;

// A pod keeps the annotations that it was created with, so a limit that is raised shows only on its owners.
uint32_t raised(const PodState& pod, const Workload* owner, const ParentJob* job) {
  uint32_t limit = pod.lifetime.max_runtime;
  if (owner == nullptr) return limit;
  const std::string_view group = pod.traits->set_name();
  for (const TemplateLimits* limits :
       {&owner->template_limits, job == nullptr ? nullptr : &job->template_limits}) {
    if (limits != nullptr && limits->contains(group)) limit = std::max(limit, limits->find(group)->second);
  }
  return limit;
}

}  // namespace

Limit limit_of(const PodState& pod, const Cluster& cluster) {
  const Lifetime& own = pod.lifetime;
  const Job whole = cluster.job_of(*pod.traits);
  const Workload* owner = whole.workload();
  const ParentJob* job = whole.parent();
  const seconds grace = cluster.settings().eviction.overrun_grace;
  Limit limit{.lingers = grace, .is_unsure = whole.life({}) == Life::kUnsure};
  if (own.max_runtime > 0) {
    limit.declared = seconds(raised(pod, owner, job));
  } else if (job != nullptr && job->max_runtime > 0) {
    limit.declared = seconds(job->max_runtime);
  } else if (owner != nullptr && owner->lifetime.max_runtime > 0) {
    limit.declared = seconds(owner->lifetime.max_runtime);
    limit.is_unsure |= job != nullptr;
  }
  // A limit that has proved too short would only have the job requeued again and again.
  if (limit.declared > seconds(job == nullptr ? 0 : job->overran)) return limit;
  limit.declared = {};
  if (own.deadline > 0) {
    // The kubelet enforces this one, and the job's controller the next.
    limit.declared = seconds(own.deadline);
    limit.lingers = {};
  } else if (job != nullptr && job->deadline > 0) {
    limit.declared = seconds(job->deadline);
    limit.deadline = job->fails_at;
    if (job->shuts_down_in) limit.lingers = std::min(seconds(*job->shuts_down_in), grace);
  } else {
    limit.endless = owner == nullptr ? own.is_service || own.is_fixture : owner->lifetime.is_service;
  }
  return limit;
}

Limit limit_of(const Strings& uids, const Cluster& cluster) {
  std::optional<Limit> longest;
  for (const std::string& uid : uids) {
    const Limit limit = limit_of(*cluster.pod(uid), cluster);
    if (!limit.is_declared() && !cluster.pending(uid).is_leader) return {.endless = limit.endless};
    if (!limit.is_declared()) continue;
    if (!longest) longest = limit;
    longest->declared = std::max(longest->declared, limit.declared);
    longest->deadline = std::max(longest->deadline, limit.deadline);
    longest->lingers = std::max(longest->lingers, limit.lingers);
  }
  return longest.value_or(limit_of(*cluster.pod(uids.back()), cluster));
}

End end_of(const Limit& limit, End start, const QueueSettings& settings) {
  if (limit.is_declared()) {
    const int64_t end = limit.deadline == Time::max() ? start.second + limit.declared.count()
                                                      : std::max(start.second, second_of(limit.deadline));
    return {std::max(start.by, End::By::kLimit), end + limit.lingers.count(), limit.lingers.count()};
  }
  return {std::max(start.by, limit.endless ? End::By::kNever : End::By::kNoLimit),
          start.second + settings.default_runtime.count()};
}

End end_of(const PodState& pod, const Cluster& cluster, Time now) {
  if (pod.deleting)
    return {is_leaving(pod, now) ? End::By::kLimit : End::By::kNever,
            std::max<int64_t>(pod.gone_by, second_of(now))};
  const Limit limit = limit_of(pod, cluster);
  const int64_t start = pod.started_at > 0 ? pod.started_at : second_of(now);
  const int64_t end = second_of(limit.end(Time(std::chrono::seconds(start))));
  if (has_overrun(pod, cluster, now)) return {End::By::kOverrun, end};
  if (limit.is_declared()) return {End::By::kLimit, end + limit.lingers.count(), limit.lingers.count()};
  // One that has outlived the default is not about to end just for that.
  return {limit.endless ? End::By::kNever : End::By::kNoLimit,
          std::max(start + cluster.settings().queue.default_runtime.count(),
                   second_of(std::chrono::ceil<std::chrono::hours>(now)))};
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
