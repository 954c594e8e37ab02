#include "placement/cluster/ray_cluster_needs.h"

#include "labels/other_schedulers.h"

namespace rayberth {
namespace {

// A template that cannot be read says nothing; its pods will speak for themselves.
std::optional<PodNeeds> template_of(const Json& group, const std::string& namespace_name) {
  const Json& source = group["template"];
  auto needs = decode(source, decode_pod_needs);
  if (!needs || source.is_null()) return std::nullopt;
  needs->claims = decode_claim_refs(source, namespace_name);
  return std::move(*needs);
}

void keep_shape(const PodNeeds& pod, WorkerGroup& group) {
  group.shape = pod;
  group.claims = pod.claims;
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

uint32_t decode_max_runtime(const Json& metadata) {
  const Json& value = metadata["annotations"][kMaxRuntimeKey];
  if (!value.is_string()) return 0;
  return static_cast<uint32_t>(parse_runtime(value.str()).value_or(std::chrono::seconds()).count());
}

TemplateLimits decode_template_limits(const Json& cluster_spec) {
  TemplateLimits limits;
  const auto add = [&](std::string_view name, const Json& group) {
    const Json& pod = group["template"];
    if (const uint32_t limit =
            decode(pod, [](const Json& own) { return decode_max_runtime(own["metadata"]); }).value_or(0))
      limits.emplace(name, limit);
  };
  add(kHeadGroup, cluster_spec["headGroupSpec"]);
  for (const Json& group : cluster_spec["workerGroupSpecs"].items()) add(group["groupName"].str(), group);
  return limits;
}

RayClusterNeeds decode_ray_cluster_needs(const Json& object, bool gang_by_default) {
  const Json& spec = object["spec"];
  RayClusterNeeds needs;
  const ObjectMeta meta = decode_meta(object);
  needs.name = meta.name;
  needs.job = job_of(meta);
  needs.has_ended = meta.deleting || spec["suspend"].boolean();
  needs.by_kueue = is_managed_by_kueue(meta);
  needs.outlives_head = !spec["gcsFaultToleranceOptions"].is_null() ||
                        lower(value_of(meta.annotations, "ray.io/ft-enabled")) == "true";
  needs.gets_new_head = value_of(meta.annotations, "ray.io/disable-provisioned-head-restart") != "true";
  needs.tenure.max_runtime = decode_max_runtime(object["metadata"]);
  needs.template_limits = decode_template_limits(spec);
  needs.tenure.is_service = meta.controller.kind == "RayService" ||
                            value_of(meta.labels, "ray.io/originated-from-crd") == "RayService";
  needs.move_after =
      parse_runtime(value_of(meta.annotations, kMoveAfterKey)).value_or(std::chrono::seconds());
  if (meta.controller.kind == "RayJob") needs.job_uid = scoped_uid(meta.namespace_name, meta.controller.uid);
  const auto rules = parse_cluster_rules(meta.annotations, gang_by_default);
  if (rules) {
    needs.rules = *rules;
  } else {
    needs.bad_rule = "the RayCluster's " + rules.error().message;
  }
  needs.autoscaling = spec["enableInTreeAutoscaling"].boolean();
  const auto head = template_of(spec["headGroupSpec"], meta.namespace_name);
  if (head && !needs.rules.required_topology.empty()) keep_shape(*head, needs.head);
  needs.head_opted_out = head && head->opted_out;
  for (const Json& source : spec["workerGroupSpecs"].items()) {
    WorkerGroup& group = needs.groups[source["groupName"].str()];
    group.size = decode_group_size(source);
    const auto pod = template_of(source, meta.namespace_name);
    group.opted_out = pod && pod->opted_out;
    if (pod && !group.opted_out && (needs.rules.gang || pod->group.gang)) keep_shape(*pod, group);
  }
  return needs;
}

}  // namespace rayberth
