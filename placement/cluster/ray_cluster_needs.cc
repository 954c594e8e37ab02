#include "placement/cluster/ray_cluster_needs.h"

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

}  // namespace

RayClusterNeeds decode_ray_cluster_needs(const Json& object, bool gang_by_default) {
  const Json& spec = object["spec"];
  RayClusterNeeds needs;
  const ObjectMeta meta = decode_meta(object);
  const auto limit = parse_runtime(value_of(meta.annotations, kMaxRuntimeKey));
  needs.tenure.max_runtime = limit ? static_cast<uint32_t>(limit->count()) : 0;
  needs.tenure.is_service = meta.controller.kind == "RayService" ||
                            value_of(meta.labels, "ray.io/originated-from-crd") == "RayService";
  needs.move_after =
      parse_runtime(value_of(meta.annotations, kMoveAfterKey)).value_or(std::chrono::seconds());
  if (meta.controller.kind == "RayJob") needs.job_uid = meta.controller.uid;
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
