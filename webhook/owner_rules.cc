#include "webhook/owner_rules.h"

#include "placement/workload/ray.h"

namespace rayberth {

OwnerRules decode_owner_rules(const Json& ray_cluster, const Config& config) {
  const Workload needs = decode_ray_cluster(ray_cluster, config.placement);
  OwnerRules rules;
  rules.whole = needs.rules;
  // A mistyped rule that got past the hook is not dropped: the extender has the pods wait, and says why.
  rules.whole.gang |= !needs.bad_rule.empty();
  rules.has_limit = needs.lifetime.max_runtime > 0;
  rules.has_gang_groups = std::ranges::any_of(needs.sets, [](const auto& group) {
    return !group.second.leads && group.second.shape && group.second.shape->group.gang;
  });
  return rules;
}

OwnerRules assumed_owner_rules(const Pod& pod, const Config& config) {
  OwnerRules rules;
  rules.whole = marked_cluster_rules(pod.meta.annotations);
  rules.whole.gang |= config.placement.gang_by_default && pod.meta.controller.kind == "RayCluster";
  return rules;
}

}  // namespace rayberth
