// The rules about RayJobs that an eviction would fail.

#include "advisor/group_labels.h"
#include "advisor/rule.h"
#include "placement/workload/ray_job.h"

namespace rayberth {
namespace {

Result<ParentJob> job_of(const Inspection& inspection) {
  if (inspection.manifest.kind != "RayJob") return fail("it is no RayJob");
  return decode(*inspection.manifest.root,
                [&](const Json& job) { return decode_ray_job(job, inspection.config.placement); });
}

// Any job can be a victim, but one that has no word of rayberth or of priorities may be for another cluster.
bool expects_a_queue(const Inspection& inspection) {
  const auto is_ours = [](const auto& annotation) {
    return annotation.first.starts_with(kUserPrefix) && annotation.first != kIgnoreChecksKey &&
           annotation.first != kAutoscalerLabelsKey;
  };
  const PlacementSettings& settings = inspection.config.placement;
  return settings.pack_by_default || settings.gang_by_default ||
         std::ranges::any_of(inspection.manifest.meta.annotations, is_ours) ||
         std::ranges::any_of(inspection.manifest.groups, [](const RayGroup& group) {
           const Directives directives = directives_of(group);
           return directives.has_rules() || directives.pack == true ||
                  !(*group.json)["template"]["spec"]["priorityClassName"].is_null();
         });
}

}  // namespace

void check_cannot_requeue(const Inspection& inspection) {
  if (!inspection.is_first()) return;
  const Result<ParentJob> job = job_of(inspection);
  if (!job || job->by_kueue || !expects_a_queue(inspection) ||
      !wants_requeue(inspection.manifest.meta, inspection.config.placement))
    return;
  const Json& spec = (*inspection.manifest.root)["spec"];
  const Fix accept =
      fix_by(Edit::set(Path{"metadata", "annotations"} / kRequeueKey, "false"), "to accept that");
  const auto report = [&](const Json& at, const char* problem, auto... fixes) {
    inspection.of_object().report(at, problem, "If it is evicted, it is not requeued, and may fail",
                                  std::move(fixes)...);
  };
  const Unsuspendable obstacle = obstacle_to_requeue(spec);
  if (obstacle == Unsuspendable::kInteractive) {
    report(spec["submissionMode"], "nobody would submit a job in InteractiveMode again", accept);
  } else if (obstacle == Unsuspendable::kKeepsCluster &&
             !spec["deletionStrategy"]["deletionRules"].is_null()) {
    report(spec["deletionStrategy"], "KubeRay suspends no job that has deletionRules",
           Fix{{Edit::remove({"spec", "deletionStrategy"}),
                Edit::set({"spec", "shutdownAfterJobFinishes"}, true)}},
           accept);
  } else if (obstacle == Unsuspendable::kKeepsCluster) {
    report(spec["shutdownAfterJobFinishes"].is_null() ? spec : spec["shutdownAfterJobFinishes"],
           "KubeRay suspends no job without shutdownAfterJobFinishes",
           fix_by(Edit::set({"spec", "shutdownAfterJobFinishes"}, true),
                  "ttlSecondsAfterFinished keeps its logs for a while"),
           accept);
  }
}

void check_move_fails_job(const Inspection& inspection) {
  const RayManifest& manifest = inspection.manifest;
  const auto report = [&](const Inspection& where, const Json& annotations, const Path& path) {
    if (annotations[kMoveAfterKey].is_null() || manifest.kind != "RayJob" ||
        cluster_rules(inspection).required_topology.empty() || !directives_of(manifest.groups.front()).inject)
      return;
    const Result<ParentJob> job = job_of(inspection);
    if (!job || job->retries_without_leader || job->requeues) return;
    where.report(annotations[kMoveAfterKey],
                 "a move of the whole cluster would stop the head, and so fail this RayJob",
                 "rayberth does not make that move, so a lost member waits for room in its domain",
                 fix_by(Edit::remove(path / kMoveAfterKey), "or let it be requeued"));
  };
  if (inspection.is_first())
    report(inspection.of_object(), (*manifest.root)["metadata"]["annotations"], {"metadata", "annotations"});
  // A group with a domain of its own can move alone.
  if (!requires_domain(inspection.group))
    report(inspection, inspection.group.annotations(), inspection.group.annotations_path());
}

}  // namespace rayberth
