#include "placement/workload/suspension.h"

#include "document/read.h"
#include "labels/other_schedulers.h"

namespace rayberth {
namespace {

uint32_t limit_in(const Json& metadata, std::string_view key) {
  const Json& value = metadata["annotations"][key];
  if (!value.is_string()) return 0;
  return static_cast<uint32_t>(parse_runtime(value.str()).value_or(std::chrono::seconds()).count());
}

JobState state_of(const ParentJob& job, bool is_suspended, JobStage stage) {
  if (stage == JobStage::kEnded) return JobState::kFinished;
  if (is_suspended && job.by_kueue) return JobState::kHeld;
  if (is_suspended && !job.is_marked) return JobState::kSuspended;
  if (stage == JobStage::kStopped) return JobState::kRestarting;
  if (stage == JobStage::kEnding) return JobState::kFinished;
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

bool wants_requeue(const ObjectMeta& job, const PlacementSettings& settings) {
  const std::string& wish = value_of(job.annotations, kRequeueKey);
  return wish == "true" || (wish != "false" && settings.eviction.requeue);
}

ParentJob decode_suspendable(const Json& object, const ObjectMeta& meta, JobStage stage) {
  const Json& spec = object["spec"];
  ParentJob job;
  job.namespace_name = meta.namespace_name;
  job.name = meta.name;
  job.uid = meta.uid;
  job.created = decode_time(object["metadata"]["creationTimestamp"]);
  job.max_runtime = decode_max_runtime(object["metadata"]);
  job.deadline = decode_seconds(spec["activeDeadlineSeconds"]);
  // That is by the controller's clock, which may be slow.
  if (const Time started = decode_time(object["status"]["startTime"]); started != Time() && job.deadline > 0)
    job.fails_at = std::max(started, job.created) + std::chrono::seconds(job.deadline);
  job.by_kueue = is_managed_by_kueue(meta) || spec["managedBy"].str().starts_with("kueue.");
  job.is_marked = meta.annotations.contains(kRequeueStatus);
  job.state = state_of(job, spec["suspend"].boolean(), meta.deleting ? JobStage::kEnded : stage);
  job.reserved = value_of(meta.annotations, kReservedStatus);
  job.overran = limit_in(object["metadata"], kOverranStatus);
  // Kueue ends an attempt without our knowing, and itself counts from the job's creation.
  job.wait = job.by_kueue && job.created != Time()
                 ? JobWait{job.created}
                 : parse_job_wait(value_of(meta.annotations, kWaitStatus), job.created);
  return job;
}

Json suspension_patch(const Framework& framework, const Json& object, const Requeue& requeue,
                      const PlacementSettings& settings) {
  const ParentJob job = framework.decode_parent(object, settings);
  if (job.is_marked && (job.state == JobState::kRequeuing || job.state == JobState::kRestarting)) return {};
  const std::string attempt = framework.attempt_of == nullptr ? "" : framework.attempt_of(object);
  if (job.has_ended() || !job.requeues || (!attempt.empty() && attempt != requeue.workload_name))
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

Resumption resumption_of(const Framework& framework, const Json& object) {
  const ObjectMeta meta = decode_meta(object);
  if (!meta.annotations.contains(kRequeueStatus)) return {};
  const StringMap mark = parse_pairs(value_of(meta.annotations, kRequeueStatus));
  Resumption end{.patch = patch_of_this_version(meta)};
  end.patch.edit("metadata").edit("annotations").edit(kRequeueStatus) = Json();
  const ParentJob job = framework.decode_parent(object, {});
  if (!object["spec"]["suspend"].boolean() || job.by_kueue || is_suspended_by_another(object, meta, mark))
    return end;

  end.patch.edit("spec").edit("suspend") = false;
  if (job.state == JobState::kRestarting) end.outcome = Resumption::Outcome::kResumed;
  if (job.state == JobState::kRequeuing) end.outcome = Resumption::Outcome::kWithdrawn;
  if (job.state == JobState::kRequeuing && mark.contains("overran"))
    end.patch.edit("metadata").edit("annotations").edit(kOverranStatus) = Json();
  return end;
}

}  // namespace rayberth
