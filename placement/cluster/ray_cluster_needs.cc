#include "placement/cluster/ray_cluster_needs.h"

namespace rayberth {
namespace {

// A template that cannot be read says nothing; its pods will speak for themselves.
std::optional<PodNeeds> template_of(const Json& group) {
  const Json& source = group["template"];
  auto needs = decode(source, decode_pod_needs);
  return needs && !source.is_null() ? std::optional(std::move(*needs)) : std::nullopt;
}

}  // namespace

RayClusterNeeds decode_ray_cluster_needs(const Json& object, bool gang_by_default) {
  const Json& spec = object["spec"];
  RayClusterNeeds needs;
  const ObjectMeta meta = decode_meta(object);
  const auto limit = parse_runtime(value_of(meta.annotations, kMaxRuntimeKey));
  needs.tenure.max_runtime = limit ? static_cast<uint32_t>(limit->count()) : 0;
  needs.tenure.is_service = meta.controller.kind == "RayService";
  if (meta.controller.kind == "RayJob") needs.job_uid = meta.controller.uid;
  const auto rules = parse_cluster_rules(meta.annotations, gang_by_default);
  if (rules) {
    needs.rules = *rules;
  } else {
    needs.bad_rule = "the RayCluster's " + rules.error().message;
  }
  needs.autoscaling = spec["enableInTreeAutoscaling"].boolean();
  const auto head = template_of(spec["headGroupSpec"]);
  needs.head_opted_out = head && head->opted_out;
  for (const Json& source : spec["workerGroupSpecs"].items()) {
    WorkerGroup& group = needs.groups[source["groupName"].str()];
    group.size = decode_group_size(source);
    const auto pod = template_of(source);
    group.opted_out = pod && pod->opted_out;
    if (pod && !group.opted_out && (needs.rules.gang || pod->group.gang)) group.shape = *pod;
  }
  return needs;
}

}  // namespace rayberth
