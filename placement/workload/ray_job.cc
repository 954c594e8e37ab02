#include "placement/workload/ray_job.h"

namespace rayberth {
namespace {

JobStage stage_of(const Json& status) {
  const std::string& stage = status["jobDeploymentStatus"].str();
  if (has(std::array{"Complete", "Failed", "ValidationFailed"}, stage)) return JobStage::kEnded;
  // From `Suspending` on, KubeRay removes the cluster, whatever becomes of `suspend`.
  if (has(std::array{"Suspending", "Suspended", "Retrying"}, stage)) return JobStage::kStopped;
  return has(std::array{"SUCCEEDED", "FAILED", "STOPPED"}, status["jobStatus"].str()) ? JobStage::kEnding
                                                                                      : JobStage::kActive;
}

}  // namespace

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
  ParentJob job = decode_suspendable(object, meta, stage_of(status));
  job.api_version = kRayVersion;
  job.kind = "RayJob";
  job.template_limits = decode_template_limits(spec["rayClusterSpec"]);
  const Time started = decode_time(status["startTime"]);
  const uint32_t to_run = decode_seconds(spec["preRunningDeadlineSeconds"]);
  if (started != Time() && to_run > 0 && status["jobDeploymentStatus"].str() != "Running")
    job.must_run_by = std::max(started, job.created) + std::chrono::seconds(to_run);
  if (spec["shutdownAfterJobFinishes"].boolean())
    job.shuts_down_in = decode_seconds(spec["ttlSecondsAfterFinished"]);
  if (const Time end = decode_time(status["endTime"]); end != Time() && job.state == JobState::kFinished)
    job.finished_at = std::max(end, job.created);
  // In the other modes it fails for good, whatever its backoffLimit.
  const std::string& mode = spec["submissionMode"].str();
  job.retries_without_leader =
      (mode.empty() || mode == "K8sJobMode") && status["failed"].integer() < spec["backoffLimit"].integer();
  if (const std::string& name = spec["clusterSelector"]["ray.io/cluster"].str(); !name.empty())
    job.borrowed = scoped_uid(meta.namespace_name, name);

  job.requeues =
      wants_requeue(meta, settings) && !job.by_kueue && obstacle_to_requeue(spec) == Unsuspendable::kNone;
  return job;
}

std::string cluster_of_ray_job(const Json& object) {
  return object["status"]["rayClusterName"].str();
}

Unsuspendable obstacle_to_requeue(const Json& spec) {
  if (!spec["clusterSelector"].members().empty()) return Unsuspendable::kBorrowsCluster;
  // Nobody would submit it again.
  if (spec["submissionMode"].str() == "InteractiveMode") return Unsuspendable::kInteractive;
  return spec["shutdownAfterJobFinishes"].boolean() ? Unsuspendable::kNone : Unsuspendable::kKeepsCluster;
}

}  // namespace rayberth
