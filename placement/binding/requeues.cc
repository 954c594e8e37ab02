#include "placement/binding/requeues.h"

#include "placement/policy/losses.h"
#include "placement/workload/index.h"

namespace rayberth {
namespace {

// A controller that has not acted by then is taken to be down. It would otherwise stop the job on its return,
// when the round for which it was suspended is long over.
constexpr std::chrono::minutes kControllerTime(4);
constexpr std::chrono::seconds kRetryTime(5);

}  // namespace

Suspend suspension_of(const std::string& workload_id, EvictionCause cause, const Cluster& cluster) {
  const Workload& workload = *cluster.workload(workload_id);
  const Job job = cluster.workloads().job_of(workload);
  Suspend suspend{static_cast<const ObjectRef&>(*job.parent()), workload_id, {workload.name}};
  if (keeps_its_wait(cause)) suspend.requeue.wait.since = std::min(job.waiting_since(), workload.created);
  if (cause != EvictionCause::kOverrun) return suspend;
  for (const PodEntry* pod : running_for(workload_id, cluster)) {
    const auto limit = static_cast<uint32_t>(limit_of(pod->second, cluster).declared.count());
    suspend.requeue.overran = std::max(suspend.requeue.overran, limit);
  }
  return suspend;
}

void Requeues::begin(Time now) {
  for (const auto& [id, job] : cluster_->workloads().parent_jobs()) take(ParentJobChanged{id}, now);
}

void Requeues::take(const ParentJobChanged& change, Time now) {
  const ParentJob* job = find_in(cluster_->workloads().parent_jobs(), change.id);
  if (job != nullptr && job->state == JobState::kSuspended) pause_wait(change.id, *job, now);
  if (job == nullptr || !job->is_marked) return void(marked_.erase(change.id));
  Marked& marked = marked_.try_emplace(change.id, now).first->second;
  if (!marked.is_sent)
    marked.due = job->state == JobState::kRequeuing ? marked.seen_at + kControllerTime : now;
}

// A job that ran, and then was suspended, begins a new wait.
void Requeues::pause_wait(const std::string& id, const ParentJob& job, Time now) {
  JobWait wait;
  for (const std::string& workload_id : cluster_->workloads().under(id)) {
    if (job.wait.paused != Time::max() && job.wait.paused >= cluster_->workload(workload_id)->created) return;
    if (std::ranges::none_of(running_for(workload_id, *cluster_),
                             [](const PodEntry* pod) { return pod->second.traits->is_worker(); }))
      wait.since = std::min(wait.since, waits_->oldest_in(workload_id));
  }
  if (wait.since != Time::max()) {
    wait.paused = now;
  } else if (job.wait.since == Time::max() || job.wait.paused != Time::max()) {
    return;
  }
  effects_->emplace_back(AnnotateJob{static_cast<const ObjectRef&>(job), kWaitStatus, format_job_wait(wait)});
}

void Requeues::run(Time now) {
  for (auto& [id, marked] : marked_) {
    if (now < marked.due) continue;
    marked.due = Time::max();
    marked.is_sent = true;
    effects_->emplace_back(Resume{cluster_->workloads().parent_jobs().at(id)});
  }
}

void Requeues::take(const ResumeResult& result, Time now) {
  const std::string occasion = std::to_string(second_of(now));
  if (!result.refusal.empty()) {
    effects_->emplace_back(JobEvent{result.job, "RequeueFailed", result.refusal});
  } else if (result.outcome == Resumption::Outcome::kResumed) {
    ++count_;
    effects_->emplace_back(JobEvent{result.job, "Requeued",
                                    "it waits in the queue again and will start anew, with no retry spent",
                                    occasion, false});
  } else if (result.outcome == Resumption::Outcome::kWithdrawn) {
    effects_->emplace_back(JobEvent{result.job, "RequeueWithdrawn",
                                    "its controller has not acted on the suspension, so it runs on",
                                    occasion});
  }
  // The watch may never show it without the mark, if it is marked again at once.
  const std::string id = scoped_uid(result.job.namespace_name, result.job.uid);
  if (Marked* marked = find_in(marked_, id)) {
    const bool waits =
        result.refusal.empty() && cluster_->workloads().parent_jobs().at(id).state == JobState::kRequeuing;
    *marked = {now, now + (waits ? kControllerTime : kRetryTime)};
  }
}

Time Requeues::next_deadline() const {
  Time next = Time::max();
  for (const auto& [id, marked] : marked_) next = std::min(next, marked.due);
  return next;
}

}  // namespace rayberth
