#include "placement/policy/eviction.h"

#include "placement/policy/losses.h"
#include "placement/policy/protection.h"

namespace rayberth {
namespace {

using std::chrono::seconds;

// Such a leader may have run for long while its workers were in the queue, so it is they who tell the time.
bool leads_workers(const PodTraits& traits, const Cluster& cluster) {
  const Workload* owner = cluster.workload(traits.workload_id);
  return owner != nullptr && traits.is_leader() && std::ranges::any_of(owner->sets, [&](const auto& group) {
           return !group.second.leads && !cluster.group(set_key(traits.workload_id, group.first)).empty();
         });
}

// A helper is lost only in the requeue of its job, whose other pods say whether that may be.
bool goes_with_its_job(const PodState& pod, const Cluster& cluster, Time now) {
  return pod.traits->may_help() && job_helped_by(*pod.traits, cluster).is_requeued(now);
}

// The API server evicts no pod that has two.
bool take_from(const std::vector<const Budget*>& budgets, std::map<const Budget*, int64_t>& taken) {
  return budgets.empty() || (budgets.size() == 1 && ++taken[budgets[0]] <= budgets[0]->allowed);
}

}  // namespace

std::optional<int32_t> evicts_as(const Strings& uids, const Cluster& cluster) {
  std::optional<int32_t> lowest;
  for (const std::string& uid : uids) {
    const PodNeeds& pod = cluster.pending(uid);
    const Scheduling& scheduling = pod.scheduling;
    // Only kube-scheduler can tell whether the room that would come free is of use to such a pod.
    const bool is_unsure = scheduling.is_choosy || scheduling.has_claims || !scheduling.mutual_rule.empty();
    if (scheduling.never_preempts || is_unsure) return std::nullopt;
    if (!pod.is_leader || uids.size() == 1)
      lowest = std::min(lowest.value_or(INT32_MAX), scheduling.priority);
  }
  return lowest;
}

Preemptor preemptor_for(const PodTraits& pod, const Cluster& cluster) {
  const Job job = cluster.job_of(pod);
  return {.namespace_name = pod.namespace_name,
          .workload_id = pod.workload_id,
          .job = job.name(),
          .helper = job.workload() == nullptr ? "" : job.workload()->helper,
          .by_kueue = job.is_managed_by_kueue(),
          .last_chance = job.last_chance()};
}

bool is_own(const PodTraits& pod, const Preemptor& preemptor, const Cluster& cluster) {
  if (pod.namespace_name != preemptor.namespace_name) return false;
  if (!pod.workload_id.empty() && pod.workload_id == preemptor.workload_id) return true;
  const Job job = cluster.job_of(pod);
  return (!job.name().empty() && (job.name() == preemptor.job || job.name() == preemptor.helper)) ||
         (!preemptor.job.empty() && job.workload() != nullptr && job.workload()->helper == preemptor.job);
}

bool is_shielded(const PodState& pod, const Preemptor& preemptor, const Cluster& cluster) {
  return pod.lifetime.is_fixture || pod.traits->comes_back ||
         !cluster.settings().eviction.allows_victims_in(pod.traits->namespace_name) ||
         is_own(*pod.traits, preemptor, cluster) ||
         (preemptor.by_kueue && cluster.job_of(*pod.traits).is_managed_by_kueue());
}

bool is_preemptible(const PodState& pod, const Preemptor& preemptor, const Cluster& cluster, Time now) {
  return preemptor.outranks(pod) && !cluster.settings().eviction.only_reports &&
         !is_shielded(pod, preemptor, cluster) && !is_protected(pod, cluster, now) &&
         cluster.budgets_of(pod).empty();
}

bool can_go_at_once(const PodState& pod, const Preemptor& preemptor, const Cluster& cluster, Time now) {
  if (pod.in_gang || !is_preemptible(pod, preemptor, cluster, now) ||
      job_helped_by(*pod.traits, cluster).is_requeued(now))
    return false;
  const Workload* owner = cluster.workload(pod.traits->workload_id);
  return owner == nullptr || (!owner->rules.gang && !pod.traits->is_leader());
}

EvictionCause cause_for(const PodState& victim, const Preemptor& preemptor, const Cluster& cluster,
                        Time now) {
  if (preemptor.reclaims && has_never_started(victim, cluster, now)) return EvictionCause::kNeverStarted;
  if (preemptor.outranks(victim) && !is_protected(victim, cluster, now)) return EvictionCause::kPriority;
  return preemptor.reclaims && is_reclaimable(victim, cluster, now) ? EvictionCause::kFinished
                                                                    : EvictionCause::kOverrun;
}

bool budgets_allow(const PodEntries& pods, const Cluster& cluster) {
  std::map<const Budget*, int64_t> taken;
  return std::ranges::all_of(
      pods, [&](const PodEntry* pod) { return take_from(cluster.budgets_of(pod->second), taken); });
}

VictimEvaluator::VictimEvaluator(const Preemptor& preemptor, const Cluster& cluster, Time now)
    : preemptor_(&preemptor), cluster_(&cluster), now_(now) {
  for (const std::string& uid : preemptor.doomed) {
    if (const auto pod = cluster.pods().find(uid); pod != cluster.pods().end())
      take_from(budgets_of(*pod), spent_);
  }
}

std::optional<Harm> VictimEvaluator::appraise(const PodEntry& victim) {
  const PodState& pod = victim.second;
  if (pod.deleting) {
    const bool goes = is_leaving(pod, now_) && is_in_time(Time(seconds(pod.gone_by)));
    return goes ? std::optional(Harm()) : std::nullopt;
  }
  if (!may_be_chosen(pod)) return std::nullopt;
  // The members of a gang that goes whole all come to the same.
  if (const auto known = whole_gangs_.find(pod.traits->group_key); known != whole_gangs_.end())
    return known->second;
  const auto harm = objections_to({&victim}).empty() ? std::optional(harm_of({&victim})) : std::nullopt;
  const auto is_sibling = [&](const PodEntry* other) {
    return other->second.traits->group_key == pod.traits->group_key;
  };
  if (const auto siblings = std::ranges::count_if(evicted_with({&victim}, *cluster_, now_), is_sibling);
      siblings > 1 && siblings == std::ssize(running_in(pod.traits->group_key, *cluster_)))
    whole_gangs_[pod.traits->group_key] = harm;
  return harm;
}

PodEntries VictimEvaluator::objections_to(const PodEntries& victims) {
  PodEntries losses = lost_with(victims, *cluster_, now_);
  std::map<std::string_view, Run> runs;  // By workload.
  for (const PodEntry* loss : losses) {
    const PodState& pod = loss->second;
    if (!pod.traits->is_worker()) continue;
    Run& run = runs[pod.traits->workload_id];
    run.start = std::min(run.start, start_of(pod));
    run.overruns |= preemptor_->overruns && has_overrun(pod, *cluster_, now_);
  }
  std::map<const Budget*, int64_t> taken = spent_;
  PodEntries objections;
  for (const PodEntry* loss : losses) {
    const auto run = runs.find(loss->second.traits->workload_id);
    const bool in_budget = preemptor_->doomed.contains(loss->first) || take_from(budgets_of(*loss), taken);
    if (!in_budget || !may_go(*loss, run == runs.end() ? Run{start_of(loss->second)} : run->second))
      objections.push_back(loss);
  }
  return objections;
}

// Work is counted in GPU seconds, with 16 cores for one GPU.
Harm VictimEvaluator::harm_of(const PodEntries& victims) {
  Harm harm;
  PodEntries fragile;
  for (const PodEntry* loss : lost_with(victims, *cluster_, now_)) {
    if (preemptor_->doomed.contains(loss->first)) continue;
    const PodState& pod = loss->second;
    if (cluster_->job_of(*pod.traits).fails_if_evicted(now_)) fragile.push_back(loss);
    const double size = static_cast<double>(cluster_->gpus_in(pod.request())) +
                        (static_cast<double>(pod.request().cpu + 1) / 16'000);
    const int64_t budgets = std::ssize(budgets_of(*loss));
    if (cluster_->job_of(*pod.traits).life(now_) == Life::kEnded || has_never_started(pod, *cluster_, now_) ||
        goes_with_its_job(pod, *cluster_, now_)) {
      harm.add({budgets, INT32_MIN, 0, size / 1000});
      continue;
    }
    // A start that lies ahead is by a kubelet whose clock is fast.
    const Time start = start_of(pod) > now_ && pod.bound_at > 0 ? Time(seconds(pod.bound_at)) : start_of(pod);
    const auto age = std::max<Time::duration>(now_ - start, {}) + std::chrono::minutes(1);
    harm.add({budgets, pod.priority, 0, size * std::chrono::duration<double>(age).count()});
  }
  harm.failed_jobs = std::ssize(ended_by(fragile, *cluster_));
  return harm;
}

bool VictimEvaluator::may_be_chosen(const PodState& pod) const {
  return preemptor_->outranks(pod) || (preemptor_->reclaims && is_reclaimable(pod, *cluster_, now_)) ||
         (preemptor_->overruns && has_overrun(pod, *cluster_, now_) &&
          !leads_workers(*pod.traits, *cluster_));
}

bool VictimEvaluator::may_go(const PodEntry& loss, const Run& run) {
  const PodState& pod = loss.second;
  if (is_shielded(pod, *preemptor_, *cluster_)) {
    has_made_exceptions_ |= is_own(*pod.traits, *preemptor_, *cluster_);
    return false;
  }
  if (preemptor_->spared.contains(loss.first) || !is_in_time(now_ + seconds(pod.traits->grace))) return false;
  if (cause_for(pod, *preemptor_, *cluster_, now_) != EvictionCause::kOverrun ||
      goes_with_its_job(pod, *cluster_, now_))
    return true;
  if (!preemptor_->overruns || pod.priority > preemptor_->priority) return false;
  // A job has as long as the longest limit among its pods, of which a replacement gets no more.
  const Limit limit = limit_of(pod, *cluster_);
  if (!limit.is_declared())
    return run.overruns && (pod.traits->is_leader() || cluster_->job_of(*pod.traits).is_requeued(now_));
  return !limit.is_unsure && now_ >= limit.end(run.start) + cluster_->settings().eviction.overrun_grace;
}

bool VictimEvaluator::is_in_time(Time gone_by) {
  has_made_exceptions_ |= gone_by >= preemptor_->last_chance;
  return gone_by < preemptor_->last_chance;
}

const std::vector<const Budget*>& VictimEvaluator::budgets_of(const PodEntry& pod) {
  const auto [entry, added] = budgets_.try_emplace({pod.second.traits, pod.second.readiness});
  if (added) entry->second = cluster_->budgets_of(pod.second);
  return entry->second;
}

}  // namespace rayberth
