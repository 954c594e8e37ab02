#include "placement/workload/ray.h"

#include "labels/other_schedulers.h"
#include "labels/ray_pod.h"

namespace rayberth {
namespace {

// A template that cannot be read says nothing; its pods will speak for themselves.
PodSet set_of(const Json& group, const Workload& cluster, PodSet set) {
  const Json& source = group["template"];
  const auto pod = decode(source, [](const Json& own) {
    const Pod decoded = decode_pod(own);
    auto [needs, rules] = decode_lone_pod(own, decoded);
    adopt_ray_pod(decoded, rules ? &*rules : nullptr, needs);
    return std::move(needs);
  });
  if (!pod || source.is_null()) return set;
  set.opted_out = pod->opted_out;
  if (set.leads ? !cluster.rules.required_topology.empty()
                : !set.opted_out && (cluster.rules.gang || pod->group.gang)) {
    set.shape = *pod;
    set.claims = decode_claim_refs(source, cluster.namespace_name);
  }
  return set;
}

// KubeRay's labels tell of the owner too, in a file that has no owner references.
std::string job_of(const ObjectMeta& cluster) {
  const Owner labelled{value_of(cluster.labels, "ray.io/originated-from-crd"),
                       value_of(cluster.labels, "ray.io/originated-from-cr-name")};
  for (const Owner* owner : {&cluster.controller, &labelled}) {
    if ((owner->kind == "RayJob" || owner->kind == "RayService") && !owner->name.empty())
      return lower(owner->kind) + '/' + owner->name;
  }
  return "raycluster/" + cluster.name;
}

}  // namespace

void adopt_ray_pod(const Pod& pod, const Directives* rules, PodNeeds& needs) {
  const StringMap& labels = pod.meta.labels;
  const std::string& type = value_of(labels, kNodeTypeLabel);
  needs.is_leader = type == "head";
  needs.group_name = value_of(labels, "ray.io/group");
  if (!is_label_value(needs.group_name)) needs.group_name.clear();
  needs.replica =
      value_of(labels, labels.contains(kReplicaNameLabel) ? kReplicaNameLabel : kReplicaIndexLabel);
  if (pod.meta.controller.kind == "RayCluster" && (needs.is_leader || type == "worker"))
    needs.workload_id = scoped_uid(needs.namespace_name, pod.meta.controller.uid);
  // Only the RayCluster's own rules put a head in a gang.
  if (needs.is_leader) needs.group = {};
  if (rules != nullptr && (rules->drain ? rules->drain->count() > 0 && !type.empty() : type == "worker"))
    needs.lifetime.drain = rules->drain ? Lifetime::Drain::kYes : Lifetime::Drain::kByDefault;
}

Workload decode_ray_cluster(const Json& object, const PlacementSettings& settings) {
  const Json& spec = object["spec"];
  const ObjectMeta meta = decode_meta(object);
  Workload cluster;
  static_cast<ObjectRef&>(cluster) = cluster.submitted = {kRayVersion, std::string(kRay.workload_kind),
                                                          meta.namespace_name, meta.name, meta.uid};
  if (const Owner& owner = meta.controller; owner.kind == "RayJob" || owner.kind == "RayService")
    cluster.submitted = {kRayVersion, owner.kind, meta.namespace_name, owner.name, owner.uid};
  cluster.created = decode_time(object["metadata"]["creationTimestamp"]);
  cluster.waits = value_of(meta.annotations, kGroupWaitsStatus);
  cluster.job = job_of(meta);
  cluster.cluster = meta.name;
  // A RayJob's submitter is a Job of the same name.
  if (cluster.job.starts_with("rayjob/")) cluster.helper = cluster.job.substr(std::string_view("ray").size());
  if (meta.controller.kind == "RayJob")
    cluster.parent_id = scoped_uid(meta.namespace_name, meta.controller.uid);
  // KubeRay copies a RayJob's.
  if (cluster.parent_id.empty()) cluster.reserved = value_of(meta.annotations, kReservedStatus);
  cluster.by_kueue = is_managed_by_kueue(meta);
  if (spec["suspend"].boolean()) cluster.state = cluster.by_kueue ? JobState::kHeld : JobState::kSuspended;
  if (meta.deleting) cluster.state = JobState::kFinished;
  cluster.outlives_leader = !spec["gcsFaultToleranceOptions"].is_null() ||
                            lower(value_of(meta.annotations, "ray.io/ft-enabled")) == "true";
  cluster.gets_new_leader = value_of(meta.annotations, "ray.io/disable-provisioned-head-restart") != "true";
  cluster.lifetime.max_runtime = decode_max_runtime(object["metadata"]);
  cluster.template_limits = decode_template_limits(spec);
  cluster.lifetime.is_service = meta.controller.kind == "RayService" ||
                                value_of(meta.labels, "ray.io/originated-from-crd") == "RayService";
  cluster.spreads = cluster.lifetime.is_service;
  cluster.move_after =
      parse_runtime(value_of(meta.annotations, kMoveAfterKey)).value_or(std::chrono::seconds());
  if (const auto rules = parse_cluster_rules(meta.annotations, settings.gang_by_default)) {
    cluster.rules = *rules;
  } else {
    cluster.bad_rule = "the RayCluster's " + rules.error().message;
  }
  cluster.autoscaling = spec["enableInTreeAutoscaling"].boolean();
  for (const Json& group : spec["workerGroupSpecs"].items()) {
    PodSet set;
    set.size = decode_group_size(group);
    cluster.sets[group["groupName"].str()] = set_of(group, cluster, std::move(set));
  }
  cluster.sets[std::string(kLeaderSet)] = set_of(spec["headGroupSpec"], cluster, kOneLeader);
  return cluster;
}

}  // namespace rayberth
