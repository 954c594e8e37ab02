#include "extender/protocol/objects.h"

namespace rayberth {

std::optional<Kind> kind_named(std::string_view name) {
  if (name == "Node") return Kind::kNode;
  if (name == "Pod") return Kind::kPod;
  if (name == "RayJob") return Kind::kRayJob;
  if (name == "PodDisruptionBudget") return Kind::kBudget;
  return name == "RayCluster" ? std::optional(Kind::kRayCluster) : std::nullopt;
}

Fact seen(Kind kind, const Json& object, const Config& config) {
  if (kind == Kind::kNode) return NodeSeen{decode_node(object)};
  const std::string& uid = object["metadata"]["uid"].str();
  if (kind == Kind::kRayJob) return RayJobSeen{uid, decode_deadline(object)};
  if (kind == Kind::kBudget) return BudgetSeen{uid, decode_budget(object)};
  if (kind == Kind::kRayCluster)
    return RayClusterSeen{uid, decode_ray_cluster_needs(object, config.placement.gang_by_default)};
  const Pod pod = decode_pod(object);
  return pod.finished ? gone(kind, object) : PodSeen{decode_needs(object, pod)};
}

Fact gone(Kind kind, const Json& object) {
  return Gone{kind, object["metadata"][kind == Kind::kNode ? "name" : "uid"].str()};
}

}  // namespace rayberth
