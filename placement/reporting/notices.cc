#include "placement/reporting/notices.h"

#include "kube/api/timestamp.h"
#include "placement/policy/losses.h"
#include "placement/policy/protection.h"

namespace rayberth {
namespace {

constexpr const char* kHeldByKueue = "is suspended by Kueue, and has no pod until Kueue admits it";

std::string count_gpus(int64_t gpus) {
  return fmt::format("{} GPU{}", gpus, gpus == 1 ? "" : "s");
}

// An error is told at once, and silence only when it has lasted.
std::vector<JobNotice> notices_on_unstarted(const Cluster& cluster, Time now) {
  // By Startup.
  constexpr std::array kCauses = {"",
                                  "its kubelet has not taken it up",
                                  "its containers are still being created",
                                  "its image cannot be pulled",
                                  "its containers cannot be created",
                                  "an init container keeps failing"};
  std::vector<JobNotice> notices;
  std::set<std::string_view> told;
  for (const auto& [late_from, entry] : cluster.unstarted()) {
    const PodState& pod = entry->second;
    const std::string& id = pod.traits->workload_id;
    const Workload* workload = cluster.workload(id);
    if (workload == nullptr || (pod.startup <= Startup::kCreating && now < late_from) ||
        !told.insert(id).second)
      continue;
    JobNotice& notice = notices.emplace_back(
        JobName{workload->namespace_name, workload->cluster, workload->job}, "not_started");
    for (const PodEntry* other : running_for(id, cluster))
      notice.gpus += cluster.gpus_in(other->second.request());
    notice.message = fmt::format("holds {}, but its pod {} has not started: {}", count_gpus(notice.gpus),
                                 pod.name, kCauses.at(static_cast<size_t>(pod.startup)));
    if (late_member_of(id, cluster, now) != nullptr)
      notice.message += ". Any job that waits may take its room";
  }
  return notices;
}

std::optional<JobNotice> notice_on(const std::string& id, const Workload& workload, const Cluster& cluster,
                                   Time now) {
  const Job job = cluster.workloads().job_of(workload);
  JobNotice notice{{workload.namespace_name, workload.cluster, workload.job}};
  const auto say = [&](std::string_view reason, std::string message) {
    notice.reason = reason;
    notice.message = std::move(message);
    return notice;
  };
  if (workload.state == JobState::kHeld && job.parent() == nullptr) return say("held_by_kueue", kHeldByKueue);
  if (job.parent() == nullptr) return std::nullopt;
  for (const PodEntry* pod : running_for(id, cluster)) notice.gpus += cluster.gpus_in(pod->second.request());
  if (job.life(now) == Life::kEnded) {
    const JobState state = job.parent()->state;
    if (notice.gpus == 0 || (state != JobState::kFinished && state != JobState::kLive)) return std::nullopt;
    return say("ended", "has ended, and still holds " + count_gpus(notice.gpus));
  }
  for (const PodEntry* helper : cluster.helpers_of(workload)) {
    const PodNeeds* pod = helper->second.pending.get();
    if (pod == nullptr || pod->deleting) continue;
    const std::string& refusal = pod->progress.refusal;
    return say("submitter_pending",
               fmt::format("holds {} and is not submitted, since its submitter {} is pending{}{}",
                           count_gpus(notice.gpus), pod->name, refusal.empty() ? "" : ": ",
                           refusal.substr(0, refusal.find_last_not_of(". ") + 1)));
  }
  return std::nullopt;
}

// A leader notes a workload's wait within seconds. Of other pods, only kube-scheduler leaves a sign.
std::optional<bool> is_attended(const PodNeeds& pod, const Cluster& cluster) {
  if (pod.workload_id.empty() || pod.member)
    return pod.has_our_gate ? std::nullopt : std::optional(!pod.progress.refusal.empty());
  const Workload* workload = cluster.workload(pod.workload_id);
  if (workload == nullptr) return std::nullopt;
  return !workload->waits.empty() || !pod.reserved.empty() || pod.progress.verdict == SchedulerVerdict::kOurs;
}

}  // namespace

std::vector<JobNotice> notices_on_jobs(const Cluster& cluster, Time now) {
  std::vector<JobNotice> notices = notices_on_unstarted(cluster, now);
  for (const auto& [id, workload] : cluster.workloads().all()) {
    if (auto notice = notice_on(id, workload, cluster, now)) notices.push_back(std::move(*notice));
  }
  for (const auto& [id, job] : cluster.workloads().parent_jobs()) {
    const JobName name{job.namespace_name, "", lower(job.kind) + '/' + job.name};
    if (job.state == JobState::kHeld) {
      notices.emplace_back(name, "held_by_kueue", kHeldByKueue);
    } else if (job.is_marked && (job.state == JobState::kRequeuing || job.state == JobState::kRestarting)) {
      notices.emplace_back(name, "requeuing",
                           "is suspended for a requeue, which the extender or `rayberth ungate` ends");
    }
  }
  std::ranges::sort(notices, {}, [](const JobNotice& one) {
    return std::tie(one.name.namespace_name, one.name.job, one.name.workload);
  });
  return notices;
}

std::optional<JobNotice> notice_on_deadline(const QueuedJob& job) {
  if (!job.misses_deadline || !job.deadline) return std::nullopt;
  return JobNotice{job.name, "misses_deadline",
                   fmt::format("fails at its deadline, {}, and cannot start by then unless others end early",
                               format_timestamp(*job.deadline))};
}

bool seems_unattended(const Cluster& cluster, const Knowledge& known, Time now) {
  // Notes are written one at a time.
  const auto patience =
      std::chrono::seconds(10) + std::chrono::milliseconds(20) * std::ssize(cluster.workloads().all());
  std::pair<Time, bool> newest{{}, true};
  for (const auto& [uid, state] : cluster.pods()) {
    const PodNeeds* pod = state.pending.get();
    if (pod == nullptr || pod->deleting || !pod->other_gates.empty() ||
        !cluster.settings().is_our_scheduler(pod->scheduler_name))
      continue;
    const Progress& progress = pod->progress;
    if (progress.verdict == SchedulerVerdict::kError && progress.refusal.contains("/filter")) return true;
    if (const auto sign = is_attended(*pod, cluster);
        sign && known.is_live && progress.created + patience <= now)
      newest = std::max(newest, {progress.created, *sign});
  }
  return !newest.second;
}

}  // namespace rayberth
