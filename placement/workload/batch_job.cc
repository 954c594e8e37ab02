#include "placement/workload/batch_job.h"

#include "placement/workload/member.h"
#include "placement/workload/suspension.h"

namespace rayberth {
namespace {

constexpr const char* kVersion = "batch/v1";

bool has_condition(const Json& job, const Strings& types) {
  return std::ranges::any_of(job["status"]["conditions"].items(), [&](const Json& condition) {
    return condition["status"].str() == "True" && has(types, condition["type"].str());
  });
}

// Of a list such as `1,3-5`.
int64_t count_indexes(const std::string& list) {
  int64_t count = 0;
  for (const std::string& range : split(list, ',')) {
    const Strings ends = split(range, '-');
    const auto index = [](const std::string& text) {
      return std::clamp<int64_t>(parse_integer(text).value_or(0), 0, INT32_MAX);
    };
    count += ends.empty() ? 0 : index(ends.back()) - index(ends.front()) + 1;
  }
  return count;
}

int64_t count_in(const Json& value, int64_t if_absent = 0) {
  return std::clamp<int64_t>(value.integer(if_absent), 0, INT32_MAX);
}

int64_t successes_of(const Json& job) {
  const Json& status = job["status"];
  // An indexed Job's count is ahead of this list, and any other's behind it.
  const bool is_indexed = job["spec"]["completionMode"].str() == "Indexed";
  return count_in(status["succeeded"]) +
         (is_indexed ? 0 : std::ssize(status["uncountedTerminatedPods"]["succeeded"].items()));
}

// The pods that the Job's controller keeps active.
int64_t wave_of(const Json& job) {
  const int64_t parallelism = count_in(job["spec"]["parallelism"], 1);
  const int64_t done = successes_of(job);
  // With no number of completions, the first success is the end of new pods.
  if (job["spec"]["completions"].is_null())
    return done == 0 ? parallelism : std::min(count_in(job["status"]["active"]), parallelism);
  const int64_t left =
      count_in(job["spec"]["completions"]) - done - count_indexes(job["status"]["failedIndexes"].str());
  return std::clamp<int64_t>(left, 0, parallelism);
}

// A template that cannot be read says nothing; its pods will speak for themselves.
std::pair<PodNeeds, std::optional<Directives>> template_of(const Json& job) {
  const auto read = [](const Json& own) { return decode_lone_pod(own, decode_pod(own)); };
  return decode(job["spec"]["template"], read).value_or(std::pair<PodNeeds, std::optional<Directives>>());
}

std::string misplaced_in(const Json& job, const ObjectMeta& meta) {
  const Json& own = job["spec"]["template"]["metadata"]["annotations"];
  for (const auto& [key, value] : meta.annotations) {
    if (!is_placement_key(key) || !own[key].is_null()) continue;
    if (key != kRequeueKey && key != kMaxRuntimeKey)
      return fmt::format("annotation {} has no effect on the Job itself; rules belong on its pod template",
                         key);
    if (const auto sound = check_cluster_annotation(key, value); !sound) return sound.error().message;
  }
  return "";
}

}  // namespace

void adopt_job_pod(const Pod& pod, const Directives* rules, PodNeeds& needs) {
  // A RayJob's submitter is a part of that job.
  const bool submits = std::ranges::any_of(pod.containers, [](const Container& container) {
    return container.variable("RAY_JOB_SUBMISSION_ID") != nullptr;
  });
  if (pod.meta.controller.kind == "Job" && !submits && is_of_interest(needs, rules))
    join(needs, scoped_uid(needs.namespace_name, pod.meta.controller.uid), "");
}

Workload decode_job(const Json& object, const PlacementSettings& /*settings*/) {
  const ObjectMeta meta = decode_meta(object);
  const Json& spec = object["spec"];
  Workload job;
  static_cast<ObjectRef&>(job) = job.submitted = {kVersion, "Job", meta.namespace_name, meta.name, meta.uid};
  job.job = "job/" + meta.name;
  if (const Owner& owner = meta.controller; owner.kind == "JobSet") {
    job.job = "jobset/" + owner.name;
    job.submitted = {owner.api_version, owner.kind, meta.namespace_name, owner.name, owner.uid};
  }
  job.parent_id = scoped_uid_of(object);
  // An attempt begins when the Job is resumed.
  job.created = std::max(decode_time(object["metadata"]["creationTimestamp"]),
                         decode_time(object["status"]["startTime"]));
  job.waits = value_of(meta.annotations, kGroupWaitsStatus);
  job.misplaced = misplaced_in(object, meta);
  job.is_partly_done = successes_of(object) > 0;
  // It can run with fewer pods than it wants, unless they are a gang.
  job.autoscaling = true;

  auto [pod, rules] = template_of(object);
  const int64_t wave = wave_of(object);
  const int64_t parallelism = count_in(spec["parallelism"], 1);
  const int64_t least = pod.group.gang ? (pod.group.size > 0 ? pod.group.size : wave) : 1;
  if (rules && rules->gang_name.empty() && pod.group.size > parallelism)
    job.bad_rule =
        "rayberth.io/gang-size is above the Job's parallelism; a gang of several Jobs needs "
        "rayberth.io/gang-name";
  PodSet& set = job.sets[""];
  set.size = {wave, std::min(least, wave), wave};
  set.rolls = !pod.group.gang || count_in(spec["completions"]) > parallelism;
  if (pod.group.gang) {
    join(pod, "", "");
    set.shape = static_cast<const PodShape&>(pod);
    set.claims = decode_claim_refs(spec["template"], meta.namespace_name);
  }
  return job;
}

bool has_job_finished(const Json& object) {
  return has_condition(object, {"Complete", "Failed"});
}

// Clusters keep finished Jobs by the thousand, and so does Kueue those that wait.
bool is_job_of_no_use(const Json& object) {
  const ObjectMeta meta = decode_meta(object);
  if (meta.annotations.contains(kRequeueStatus)) return false;
  if (meta.controller.kind == "RayJob" || has_job_finished(object)) return true;
  if (!object["spec"]["suspend"].boolean()) return false;
  const auto [pod, rules] = template_of(object);
  return !is_of_interest(pod, rules ? &*rules : nullptr);
}

ParentJob decode_job_as_parent(const Json& object, const PlacementSettings& settings) {
  const ObjectMeta meta = decode_meta(object);
  const Json& spec = object["spec"];
  const Json& status = object["status"];
  JobStage stage = JobStage::kActive;
  if (spec["suspend"].boolean() && has_condition(object, {"Suspended"}) && status["active"].integer() == 0)
    stage = JobStage::kStopped;
  if (has_job_finished(object) || has_condition(object, {"SuccessCriteriaMet", "FailureTarget"}))
    stage = JobStage::kEnded;
  ParentJob job = decode_suspendable(object, meta, stage);
  job.api_version = kVersion;
  job.kind = "Job";
  job.shuts_down_in = 0;

  const std::string& manager = spec["managedBy"].str();
  const bool gets_new_pods = !spec["completions"].is_null() || successes_of(object) == 0;
  const bool runs_again = gets_new_pods && wants_requeue(meta, settings) &&
                          (manager.empty() || manager == "kubernetes.io/job-controller");
  // A JobSet, or any other owner but a CronJob, would resume it at once.
  job.requeues = runs_again && !job.by_kueue && has(std::array{"", "CronJob"}, meta.controller.kind);
  if (runs_again) job.failure_finalizer = "batch.kubernetes.io/job-tracking";
  job.retries_without_leader = runs_again || (gets_new_pods && count_in(status["failed"]) + wave_of(object) <=
                                                                   count_in(spec["backoffLimit"], 6));
  return job;
}

}  // namespace rayberth
