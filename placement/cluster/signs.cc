#include "placement/cluster/signs.h"

#include "kube/api/timestamp.h"
#include "labels/annotations.h"

namespace rayberth {
namespace {

using enum Sign::Evicts;

// It was `disruption` before it was `disrupted`.
constexpr const char* kKarpenterTaints = "karpenter.sh/disrupt*";

const std::vector<Sign>& signs_of_leaving() {
  static const std::vector<Sign> signs = {
      {.taint = kKarpenterTaints},
      {.taint = "ToBeDeletedByClusterAutoscaler"},
      {.taint = "aws-node-termination-handler/*"},
      {.taint = "cloud.google.com/impending-node-termination"},
      {.taint = "node.cloudprovider.kubernetes.io/shutdown"},
      {.taint = "node.kubernetes.io/out-of-service"},
      {.condition = "Ready", .message = "node is shutting down"},
      {.condition = "GracefulNodeShutdownInProgress"},
      {.condition = "DrainInProgress"},
      // AKS raises the same condition for "SpotRebalanceRecommendation Advisory", which takes no node.
      {.condition = "PreemptionScheduled", .message = "Preempt Scheduled", .evicts = kAll},
      {.condition = "PreemptionScheduled", .message = "Preempt Started", .evicts = kAll},
  };
  return signs;
}

const std::vector<Sign>& signs_of_faults() {
  constexpr const char* kOfGke = "cloud.google.com/health-check-status";
  static const std::vector<Sign> signs = {
      // EKS.
      {.condition = "AcceleratedHardwareReady", .when_false = true},
      {.condition = "KernelReady", .when_false = true},
      {.condition = "NetworkingReady", .when_false = true},
      {.condition = "StorageReady", .when_false = true},
      {.condition = "ContainerRuntimeReady", .when_false = true},
      // NVSentinel.
      {.condition = "Gpu*Watch"},
      {.condition = "SysLogsXIDError"},
      {.condition = "SysLogsSXIDError"},
      {.condition = "SysLogsGPUFallenOff"},
      {.condition = "NVSwitchFatalError"},
      {.condition = "NVSwitchDown"},
      // AKS. A program's own fault raises an XID too.
      {.condition = "GPUMissing"},
      {.condition = "NVLinkStatusInactive"},
      {.condition = "XIDErrors", .is_warning = true},
      {.condition = "IBLinkFlapping", .is_warning = true},
      // GKE.
      {.condition = "GPUUnhealthy"},
      {.label = kOfGke, .value = "fatal"},
      {.label = kOfGke, .value = "failure"},
      {.label = kOfGke, .value = "warning", .is_warning = true},
      // HyperPod has `UnschedulablePendingReboot` and the like.
      {.label = "sagemaker.amazonaws.com/node-health-status", .value = "Unschedulable*"},
  };
  return signs;
}

// Empty if the node does not show it.
std::string shown(const Sign& sign, const Node& node) {
  const auto has_value = [&](const std::string& value) {
    return sign.value.empty() || matches_any({sign.value}, value);
  };
  for (const Taint& taint : node.taints) {
    if (!sign.taint.empty() && matches_any({sign.taint}, taint.key) && has_value(taint.value))
      return "taint " + taint.key;
  }
  for (const Condition& condition : node.conditions) {
    const bool is_raised = sign.when_false ? condition.holds == false : condition.is_trouble();
    if (is_raised && !sign.condition.empty() && matches_any({sign.condition}, condition.type) &&
        lower(condition.message).contains(lower(sign.message)))
      return fmt::format("condition {}{}{}", condition.type, sign.when_false ? "=False" : "",
                         sign.message.empty() ? "" : ": " + sign.message);
  }
  const std::string* value = sign.label.empty() ? nullptr : node.labels.find(sign.label);
  return value != nullptr && has_value(*value) ? "label " + sign.label : "";
}

Shown gravest(Shown found, const Node& node, const std::vector<Sign>& given,
              const std::vector<Sign>& built_in) {
  for (const std::vector<Sign>* table : {&given, &built_in}) {
    for (const Sign& sign : *table) {
      if (!found.sign.empty() &&
          std::pair(!sign.is_warning, sign.evicts) <= std::pair(!found.is_warning, found.evicts))
        continue;
      if (std::string text = shown(sign, node); !text.empty())
        found = {std::move(text), sign.evicts, sign.is_warning};
    }
  }
  return found;
}

}  // namespace

bool is_disrupted_by_karpenter(const Node& node) {
  return !shown({.taint = kKarpenterTaints}, node).empty();
}

bool is_ready(const Node& node) {
  return std::ranges::count(node.conditions, "Ready", &Condition::type) == 0 &&
         std::ranges::none_of(node.taints, [](const Taint& taint) {
           return taint.key == "node.kubernetes.io/not-ready" ||
                  taint.key == "node.kubernetes.io/unreachable";
         });
}

Shown leaving_of(const Node& node, const std::vector<Sign>& signs) {
  Shown leaving;
  // Karpenter waits for a pod that has its do-not-disrupt annotation. That saves the pod when the node has
  // expired or drifted, and only costs it its drain when the cloud will not wait.
  if (node.interrupted && is_disrupted_by_karpenter(node)) leaving = {"a SpotInterrupted Event", kProtected};
  leaving = gravest(std::move(leaving), node, signs, signs_of_leaving());
  if (leaving.sign.empty() && node.deleting) leaving.sign = "the Node is being deleted";
  return leaving;
}

Shown fault_of(const Node& node, const std::vector<Sign>& signs) {
  return gravest({}, node, signs, signs_of_faults());
}

Result<Time> maintenance_of(const Node& node) {
  if (node.labels.find(std::string(kMaintenanceKey)) != nullptr)
    return fail("{} is a label here, and must be an annotation", kMaintenanceKey);
  const auto found = node.rules.find(kMaintenanceKey);
  if (found == node.rules.end() && node.rules.empty()) return Time::max();
  if (found == node.rules.end())
    return fail("unknown annotation {}; did you mean {}?", quote(node.rules.begin()->first), kMaintenanceKey);
  if (const std::optional<Time> time = parse_timestamp(upper(trim(found->second)))) return *time;
  return fail("annotation {}: {} is not a date and time with its zone, such as 2026-03-02T02:00:00Z",
              kMaintenanceKey, quote(found->second));
}

}  // namespace rayberth
