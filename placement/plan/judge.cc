#include "placement/plan/judge.h"

#include "placement/cluster/jobs.h"
#include "placement/plan/casualties.h"

namespace rayberth {
namespace {

using std::chrono::seconds;

bool is_own(const Kin& pod, const Licence& licence, const Cluster& cluster) {
  if (pod.namespace_name != licence.namespace_name) return false;
  if (!pod.cluster_uid.empty() && pod.cluster_uid == licence.cluster_uid) return true;
  const std::string& job = job_of(pod, cluster);
  // A RayJob's submitter is a Job of the same name.
  return !job.empty() && (job == licence.job || "ray" + job == licence.job || job == "ray" + licence.job);
}

// Such a head may have run for long while its workers were in the queue, so it is they who tell the time.
bool heads_workers(const Kin& kin, const Cluster& cluster) {
  const RayClusterNeeds* owner = cluster.ray_cluster(kin.cluster_uid);
  return owner != nullptr && kin.is_head() && std::ranges::any_of(owner->groups, [&](const auto& group) {
           return !cluster.group(worker_key(kin.cluster_uid, group.first)).empty();
         });
}

// The API server evicts no pod that has two.
bool take_from(const std::vector<const Budget*>& budgets, std::map<const Budget*, int64_t>& taken) {
  return budgets.empty() || (budgets.size() == 1 && ++taken[budgets[0]] <= budgets[0]->allowed);
}

}  // namespace

Licence licence_for_job_of(const Kin& pod, const Cluster& cluster) {
  return {.namespace_name = pod.namespace_name,
          .cluster_uid = pod.cluster_uid,
          .job = job_of(pod, cluster),
          .by_kueue = is_managed_by_kueue(pod, cluster),
          .last_chance = last_chance_of(pod, cluster)};
}

bool is_shielded(const PodState& pod, const Licence& licence, const Cluster& cluster) {
  return pod.tenure.is_fixture || pod.kin->comes_back || is_own(*pod.kin, licence, cluster) ||
         (licence.by_kueue && is_managed_by_kueue(*pod.kin, cluster));
}

bool budgets_allow(const Tenants& pods, const Cluster& cluster) {
  std::map<const Budget*, int64_t> taken;
  return std::ranges::all_of(
      pods, [&](const Tenant* pod) { return take_from(cluster.budgets_of(*pod->second.kin), taken); });
}

Judge::Judge(const Licence& licence, const Cluster& cluster, Time now)
    : licence_(&licence), cluster_(&cluster), now_(now) {
  for (const std::string& uid : licence.doomed) {
    if (const auto pod = cluster.pods().find(uid); pod != cluster.pods().end())
      take_from(budgets_of(*pod), spent_);
  }
}

std::optional<Harm> Judge::appraise(const Tenant& victim) {
  const PodState& pod = victim.second;
  if (pod.deleting) {
    const bool goes = is_leaving(pod, now_) && is_in_time(Time(seconds(pod.gone_by)));
    return goes ? std::optional(Harm()) : std::nullopt;
  }
  if (!may_be_chosen(pod)) return std::nullopt;
  // The members of a gang that goes whole all come to the same.
  if (const auto known = whole_gangs_.find(pod.kin->group_key); known != whole_gangs_.end())
    return known->second;
  const auto harm = objections_to({&victim}).empty() ? std::optional(harm_of({&victim})) : std::nullopt;
  const auto is_sibling = [&](const Tenant* other) {
    return other->second.kin->group_key == pod.kin->group_key;
  };
  if (const auto siblings = std::ranges::count_if(casualties_of({&victim}, *cluster_, now_), is_sibling);
      siblings > 1 && siblings == std::ssize(running_in(pod.kin->group_key, *cluster_)))
    whole_gangs_[pod.kin->group_key] = harm;
  return harm;
}

Tenants Judge::objections_to(const Tenants& victims) {
  Tenants losses = losses_of(victims, *cluster_, now_);
  std::map<std::string_view, Time> job_starts;  // When the first of each RayCluster's workers started.
  for (const Tenant* loss : losses) {
    const PodState& pod = loss->second;
    if (pod.kin->cluster_uid.empty() || pod.kin->is_head()) continue;
    Time& start = job_starts.try_emplace(pod.kin->cluster_uid, Time::max()).first->second;
    start = std::min(start, start_of(pod));
  }
  std::map<const Budget*, int64_t> taken = spent_;
  Tenants objections;
  for (const Tenant* loss : losses) {
    const auto start = job_starts.find(loss->second.kin->cluster_uid);
    const bool in_budget = licence_->doomed.contains(loss->first) || take_from(budgets_of(*loss), taken);
    if (!in_budget || !may_go(*loss, start == job_starts.end() ? start_of(loss->second) : start->second))
      objections.push_back(loss);
  }
  return objections;
}

// Work is counted in GPU seconds, with 16 cores for one GPU.
Harm Judge::harm_of(const Tenants& victims) {
  Harm harm;
  for (const Tenant* loss : losses_of(victims, *cluster_, now_)) {
    if (licence_->doomed.contains(loss->first)) continue;
    const PodState& pod = loss->second;
    const double size = static_cast<double>(cluster_->gpus_in(pod.request())) +
                        (static_cast<double>(pod.request().cpu + 1) / 16'000);
    const int64_t budgets = std::ssize(budgets_of(*loss));
    if (life_of(*pod.kin, *cluster_, now_) == Life::kEnded) {
      harm.add({budgets, INT32_MIN, size / 1000});
      continue;
    }
    // A start that lies ahead is by a kubelet whose clock is fast.
    const Time start = start_of(pod) > now_ && pod.bound_at > 0 ? Time(seconds(pod.bound_at)) : start_of(pod);
    const auto age = std::max<Time::duration>(now_ - start, {}) + std::chrono::minutes(1);
    harm.add({budgets, pod.priority, size * std::chrono::duration<double>(age).count()});
  }
  return harm;
}

bool Judge::is_outranked(const PodState& pod) const {
  return licence_->preempts && pod.priority < licence_->priority;
}

bool Judge::may_be_chosen(const PodState& pod) const {
  return is_outranked(pod) ||
         (licence_->overruns && has_overrun(pod, *cluster_, now_) && !heads_workers(*pod.kin, *cluster_));
}

bool Judge::may_go(const Tenant& loss, Time job_start) {
  const PodState& pod = loss.second;
  if (is_shielded(pod, *licence_, *cluster_)) {
    has_made_exceptions_ |= is_own(*pod.kin, *licence_, *cluster_);
    return false;
  }
  if (licence_->spared.contains(loss.first) || !is_in_time(now_ + seconds(pod.kin->grace))) return false;
  if (is_outranked(pod)) return true;
  if (!licence_->overruns || pod.priority > licence_->priority) return false;
  // A job has as long as the longest limit among its pods, of which a replacement gets no more.
  const Limit limit = limit_of(pod, *cluster_);
  if (!limit.is_declared()) return pod.kin->is_head();
  return !limit.is_unsure && now_ >= limit.end(job_start) + cluster_->settings().eviction.overrun_grace;
}

bool Judge::is_in_time(Time gone_by) {
  has_made_exceptions_ |= gone_by >= licence_->last_chance;
  return gone_by < licence_->last_chance;
}

const std::vector<const Budget*>& Judge::budgets_of(const Tenant& pod) {
  const auto [entry, added] = budgets_.try_emplace(pod.second.kin);
  if (added) entry->second = cluster_->budgets_of(*pod.second.kin);
  return entry->second;
}

}  // namespace rayberth
