#include "extender/protocol/objects.h"

namespace rayberth {

std::string key_of(Kind kind, const Json& object) {
  if (is_of_devices(kind)) return device_object_key(kind, object);
  if (kind == Kind::kWorkload || kind == Kind::kParentJob) return scoped_uid_of(object);
  return object["metadata"][kind == Kind::kNode || kind == Kind::kNamespace ? "name" : "uid"].str();
}

std::optional<Kind> kind_named(std::string_view name) {
  if (name == "Node") return Kind::kNode;
  if (name == "Namespace") return Kind::kNamespace;
  if (name == "Pod") return Kind::kPod;
  if (name == "PodDisruptionBudget") return Kind::kBudget;
  if (name == "ResourceSlice") return Kind::kDeviceSlice;
  if (name == "DeviceClass") return Kind::kDeviceClass;
  if (name == "DeviceTaintRule") return Kind::kDeviceTaintRule;
  if (name == "ResourceClaim") return Kind::kDeviceClaim;
  if (name == "ResourceClaimTemplate") return Kind::kClaimTemplate;
  for (const Framework& framework : frameworks()) {
    if (name.empty()) break;
    if (name == framework.workload_kind) return Kind::kWorkload;
    if (name == framework.parent_kind) return Kind::kParentJob;
  }
  return std::nullopt;
}

Fact seen(std::string_view kind, const Json& object, const Config& config) {
  const Kind known = kind_named(kind).value();
  if (known == Kind::kNode) return NodeSeen{decode_node(object)};
  const std::string key = key_of(known, object);
  if (is_of_devices(known)) {
    DevicesSeen devices{key};
    devices.object = decode_device_object(known, object);
    return devices;
  }
  if (known == Kind::kNamespace)
    return NamespaceSeen{key, value_of(decode_meta(object).labels, config.placement.fair_share.tenant_label)};
  if (known == Kind::kBudget) return BudgetSeen{key, decode_budget(object)};
  for (const Framework& framework : frameworks()) {
    if (kind == framework.workload_kind) {
      if (framework.is_of_no_use != nullptr && framework.is_of_no_use(object)) return Gone{known, key};
      WorkloadSeen workload{key, framework.decode_workload(object, config.placement)};
      if (kind == framework.parent_kind) workload.job = framework.decode_parent(object, config.placement);
      return workload;
    }
    if (kind == framework.parent_kind)
      return ParentJobSeen{key, framework.decode_parent(object, config.placement)};
  }
  const Pod pod = decode_pod(object);
  return pod.finished ? Fact(Gone{known, key}) : PodSeen{decode_needs(object, pod)};
}

bool is_needed(const Resource& resource, const Config& config) {
  return !resource.is(Resource::kForTenants) || !config.placement.fair_share.tenant_label.empty();
}

Fact rejection_in(const Json& pod) {
  const Json& meta = pod["metadata"];
  RejectionSeen seen;
  seen.pod = {meta["namespace"].str(), meta["name"].str(), meta["uid"].str()};
  seen.node_name = pod["spec"]["nodeName"].str();
  // A container's own end leaves no reason here, and the kubelet's others are about the pod's spec.
  const std::string& reason = pod["status"]["reason"].str();
  if (reason == "UnexpectedAdmissionError" || (reason.starts_with("OutOf") && is_label_key(reason)))
    seen.reason = reason;
  return seen;
}

Fact interruption_in(const Json& event) {
  InterruptionSeen seen;
  seen.node_name = event["involvedObject"]["name"].str();
  seen.time =
      std::max(decode_time(event["metadata"]["creationTimestamp"]), decode_time(event["lastTimestamp"]));
  return seen;
}

}  // namespace rayberth
