#include "placement/workload/ray_job.h"

#include "document/read.h"
#include "labels/other_schedulers.h"

namespace rayberth {
namespace {

uint32_t limit_in(const Json& metadata, std::string_view key) {
  const Json& value = metadata["annotations"][key];
  if (!value.is_string()) return 0;
  return static_cast<uint32_t>(parse_runtime(value.str()).value_or(std::chrono::seconds()).count());
}

bool is_kueues(const Json& job, const ObjectMeta& meta) {
  return is_managed_by_kueue(meta) || job["spec"]["managedBy"].str().starts_with("kueue.");
}

JobState state_of(const Json& job, const ObjectMeta& meta) {
  const std::string& stage = job["status"]["jobDeploymentStatus"].str();
  if (meta.deleting || has(std::array{"Complete", "Failed", "ValidationFailed"}, stage))
    return JobState::kFinished;
  const bool is_suspended = job["spec"]["suspend"].boolean();
  if (is_suspended && is_kueues(job, meta)) return JobState::kHeld;
  if (is_suspended && !meta.annotations.contains(kRequeueStatus)) return JobState::kSuspended;
  // From `Suspending` on, KubeRay removes the cluster, whatever becomes of `suspend`.
  if (has(std::array{"Suspending", "Suspended", "Retrying"}, stage)) return JobState::kRestarting;
  if (has(std::array{"SUCCEEDED", "FAILED", "STOPPED"}, job["status"]["jobStatus"].str()))
    return JobState::kFinished;
  return is_suspended ? JobState::kRequeuing : JobState::kLive;
}

// Whether the manifest that kubectl last applied says `suspend: true`.
bool is_applied_suspended(const ObjectMeta& meta) {
  const Json applied =
      parse_json(value_of(meta.annotations, "kubectl.kubernetes.io/last-applied-configuration"))
          .value_or(Json());
  return decode(applied, [](const Json& job) { return job["spec"]["suspend"].boolean(); }).value_or(false);
}

// Whether someone has asked for the suspension since we did. The API server records who last changed a field,
// and who has applied the same value; kubectl's own apply shows only in its annotation.
bool is_suspended_by_another(const Json& job, const ObjectMeta& meta, const StringMap& mark) {
  return (is_applied_suspended(meta) && !mark.contains("applied")) ||
         std::ranges::any_of(job["metadata"]["managedFields"].items(), [](const Json& writer) {
           return writer["manager"].str() != kFieldManager &&
                  !writer["fieldsV1"]["f:spec"]["f:suspend"].is_null();
         });
}

Json patch_of_this_version(const ObjectMeta& meta) {
  Json patch;
  patch.edit("metadata").edit("resourceVersion") = meta.resource_version;
  return patch;
}

}  // namespace

uint32_t decode_max_runtime(const Json& metadata) {
  return limit_in(metadata, kMaxRuntimeKey);
}

TemplateLimits decode_template_limits(const Json& cluster_spec) {
  TemplateLimits limits;
  const auto add = [&](std::string_view name, const Json& group) {
    const Json& pod = group["template"];
    if (const uint32_t limit =
            decode(pod, [](const Json& own) { return decode_max_runtime(own["metadata"]); }).value_or(0))
      limits.emplace(name, limit);
  };
  add(kLeaderSet, cluster_spec["headGroupSpec"]);
  for (const Json& group : cluster_spec["workerGroupSpecs"].items()) add(group["groupName"].str(), group);
  return limits;
}

ParentJob decode_ray_job(const Json& object, const PlacementSettings& settings) {
  const Json& spec = object["spec"];
  const Json& status = object["status"];
  const ObjectMeta meta = decode_meta(object);
  ParentJob job;
  static_cast<ObjectRef&>(job) = {kRayVersion, "RayJob", meta.namespace_name, meta.name, meta.uid};
  job.created = decode_time(object["metadata"]["creationTimestamp"]);
  job.max_runtime = decode_max_runtime(object["metadata"]);
  job.template_limits = decode_template_limits(spec["rayClusterSpec"]);
  job.deadline = decode_seconds(spec["activeDeadlineSeconds"]);
  if (const Time stated = decode_time(status["startTime"]); stated != Time()) {
    // That is by the operator's clock, which may be slow.
    const Time started = std::max(stated, job.created);
    if (job.deadline > 0) job.fails_at = started + std::chrono::seconds(job.deadline);
    const uint32_t to_run = decode_seconds(spec["preRunningDeadlineSeconds"]);
    if (to_run > 0 && status["jobDeploymentStatus"].str() != "Running")
      job.must_run_by = started + std::chrono::seconds(to_run);
  }
  if (spec["shutdownAfterJobFinishes"].boolean())
    job.shuts_down_in = decode_seconds(spec["ttlSecondsAfterFinished"]);
  job.state = state_of(object, meta);
  if (const Time end = decode_time(status["endTime"]); end != Time() && job.state == JobState::kFinished)
    job.finished_at = std::max(end, job.created);
  job.by_kueue = is_kueues(object, meta);
  // In the other modes it fails for good, whatever its backoffLimit.
  const std::string& mode = spec["submissionMode"].str();
  job.retries_without_leader =
      (mode.empty() || mode == "K8sJobMode") && status["failed"].integer() < spec["backoffLimit"].integer();
  if (const std::string& name = spec["clusterSelector"]["ray.io/cluster"].str(); !name.empty())
    job.borrowed = scoped_uid(meta.namespace_name, name);

  job.requeues =
      wants_requeue(meta, settings) && !job.by_kueue && obstacle_to_requeue(spec) == Unsuspendable::kNone;
  job.is_marked = meta.annotations.contains(kRequeueStatus);
  job.reserved = value_of(meta.annotations, kReservedStatus);
  job.overran = limit_in(object["metadata"], kOverranStatus);
  // Kueue ends an attempt without our knowing, and itself counts from the job's creation.
  job.wait = job.by_kueue && job.created != Time()
                 ? JobWait{job.created}
                 : parse_job_wait(value_of(meta.annotations, kWaitStatus), job.created);
  return job;
}

bool wants_requeue(const ObjectMeta& job, const PlacementSettings& settings) {
  const std::string& wish = value_of(job.annotations, kRequeueKey);
  return wish == "true" || (wish != "false" && settings.eviction.requeue);
}

Unsuspendable obstacle_to_requeue(const Json& spec) {
  if (!spec["clusterSelector"].members().empty()) return Unsuspendable::kBorrowsCluster;
  // Nobody would submit it again.
  if (spec["submissionMode"].str() == "InteractiveMode") return Unsuspendable::kInteractive;
  return spec["shutdownAfterJobFinishes"].boolean() ? Unsuspendable::kNone : Unsuspendable::kKeepsCluster;
}

Json suspend_ray_job(const Json& object, const Requeue& requeue, const PlacementSettings& settings) {
  const ParentJob job = decode_ray_job(object, settings);
  if (job.is_marked && (job.state == JobState::kRequeuing || job.state == JobState::kRestarting)) return {};
  const std::string& cluster = object["status"]["rayClusterName"].str();
  if (job.has_ended() || !job.requeues || (!cluster.empty() && cluster != requeue.workload_name))
    object.reject("it has ended or been changed meanwhile");

  const ObjectMeta meta = decode_meta(object);
  StringMap mark = {{"cluster", requeue.workload_name}};
  if (is_applied_suspended(meta)) mark["applied"] = "true";
  if (requeue.overran > 0) mark["overran"] = "true";
  Json patch = patch_of_this_version(meta);
  patch.edit("spec").edit("suspend") = true;
  Json& annotations = patch.edit("metadata").edit("annotations");
  annotations.edit(kRequeueStatus) = format_pairs(mark);
  const std::string wait = format_job_wait(requeue.wait);
  annotations.edit(kWaitStatus) = wait.empty() ? Json() : wait;
  if (requeue.overran > 0) annotations.edit(kOverranStatus) = fmt::format("{}s", requeue.overran);
  return patch;
}

Resumption resume_ray_job(const Json& object) {
  const ObjectMeta meta = decode_meta(object);
  if (!meta.annotations.contains(kRequeueStatus)) return {};
  const StringMap mark = parse_pairs(value_of(meta.annotations, kRequeueStatus));
  Resumption end{.patch = patch_of_this_version(meta)};
  end.patch.edit("metadata").edit("annotations").edit(kRequeueStatus) = Json();
  if (!object["spec"]["suspend"].boolean() || is_kueues(object, meta) ||
      is_suspended_by_another(object, meta, mark))
    return end;

  end.patch.edit("spec").edit("suspend") = false;
  const JobState state = state_of(object, meta);
  if (state == JobState::kRestarting) end.outcome = Resumption::Outcome::kResumed;
  if (state == JobState::kRequeuing) end.outcome = Resumption::Outcome::kWithdrawn;
  if (state == JobState::kRequeuing && mark.contains("overran"))
    end.patch.edit("metadata").edit("annotations").edit(kOverranStatus) = Json();
  return end;
}

}  // namespace rayberth
