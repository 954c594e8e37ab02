#include "extender/protocol/objects.h"

namespace rayberth {
namespace {

std::string key_of(Kind kind, const Json& object) {
  if (is_of_devices(kind)) return device_object_key(kind, object);
  if (kind == Kind::kRayCluster || kind == Kind::kRayJob) return scoped_uid_of(object);
  return object["metadata"][kind == Kind::kNode ? "name" : "uid"].str();
}

}  // namespace

std::optional<Kind> kind_named(std::string_view name) {
  if (name == "Node") return Kind::kNode;
  if (name == "Pod") return Kind::kPod;
  if (name == "RayJob") return Kind::kRayJob;
  if (name == "PodDisruptionBudget") return Kind::kBudget;
  if (name == "ResourceSlice") return Kind::kDeviceSlice;
  if (name == "DeviceClass") return Kind::kDeviceClass;
  if (name == "ResourceClaim") return Kind::kDeviceClaim;
  if (name == "ResourceClaimTemplate") return Kind::kClaimTemplate;
  return name == "RayCluster" ? std::optional(Kind::kRayCluster) : std::nullopt;
}

Fact seen(Kind kind, const Json& object, const Config& config) {
  if (kind == Kind::kNode) return NodeSeen{decode_node(object)};
  if (is_of_devices(kind)) {
    DevicesSeen devices;
    devices.key = device_object_key(kind, object);
    devices.object = decode_device_object(kind, object);
    return devices;
  }
  const std::string uid = key_of(kind, object);
  if (kind == Kind::kRayJob) return RayJobSeen{uid, decode_ray_job_needs(object)};
  if (kind == Kind::kBudget) return BudgetSeen{uid, decode_budget(object)};
  if (kind == Kind::kRayCluster)
    return RayClusterSeen{uid, decode_ray_cluster_needs(object, config.placement.gang_by_default)};
  const Pod pod = decode_pod(object);
  return pod.finished ? gone(kind, object) : PodSeen{decode_needs(object, pod)};
}

Fact gone(Kind kind, const Json& object) {
  return Gone{kind, key_of(kind, object)};
}

Fact interruption_in(const Json& event) {
  InterruptionSeen seen;
  seen.node_name = event["involvedObject"]["name"].str();
  seen.time =
      std::max(decode_time(event["metadata"]["creationTimestamp"]), decode_time(event["lastTimestamp"]));
  return seen;
}

}  // namespace rayberth
