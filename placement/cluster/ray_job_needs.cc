#include "placement/cluster/ray_job_needs.h"

#include "labels/other_schedulers.h"

namespace rayberth {
namespace {

bool has_ended(const Json& job) {
  static const Strings stages = {"Complete",   "Failed",    "ValidationFailed",
                                 "Suspending", "Suspended", "Retrying"};
  static const Strings outcomes = {"SUCCEEDED", "FAILED", "STOPPED"};
  return job["spec"]["suspend"].boolean() || has(stages, job["status"]["jobDeploymentStatus"].str()) ||
         has(outcomes, job["status"]["jobStatus"].str());
}

}  // namespace

RayJobNeeds decode_ray_job_needs(const Json& object) {
  const Json& spec = object["spec"];
  const Json& status = object["status"];
  const ObjectMeta meta = decode_meta(object);
  RayJobNeeds job;
  job.max_runtime = decode_max_runtime(object["metadata"]);
  job.template_limits = decode_template_limits(spec["rayClusterSpec"]);
  job.deadline = decode_seconds(spec["activeDeadlineSeconds"]);
  if (const Time stated = decode_time(status["startTime"]); stated != Time()) {
    // That is by the operator's clock, which may be slow.
    const Time started = std::max(stated, decode_time(object["metadata"]["creationTimestamp"]));
    if (job.deadline > 0) job.fails_at = started + std::chrono::seconds(job.deadline);
    const uint32_t to_run = decode_seconds(spec["preRunningDeadlineSeconds"]);
    if (to_run > 0 && status["jobDeploymentStatus"].str() != "Running")
      job.must_run_by = started + std::chrono::seconds(to_run);
  }
  if (spec["shutdownAfterJobFinishes"].boolean())
    job.shuts_down_in = decode_seconds(spec["ttlSecondsAfterFinished"]);
  job.has_ended = meta.deleting || has_ended(object);
  job.by_kueue = is_managed_by_kueue(meta);
  // In the other modes it fails for good, whatever its backoffLimit.
  const std::string& mode = spec["submissionMode"].str();
  job.retries_without_head =
      (mode.empty() || mode == "K8sJobMode") && status["failed"].integer() < spec["backoffLimit"].integer();
  if (const std::string& name = spec["clusterSelector"]["ray.io/cluster"].str(); !name.empty())
    job.borrowed_cluster = scoped_uid(meta.namespace_name, name);
  return job;
}

}  // namespace rayberth
