#include "placement/cluster/leaving.h"

#include "labels/annotations.h"

namespace rayberth {
namespace {

using enum LeavingSign::Evicts;

// It was `disruption` before it was `disrupted`.
constexpr const char* kKarpenterTaints = "karpenter.sh/disrupt*";

const std::vector<LeavingSign>& built_in_signs() {
  static const std::vector<LeavingSign> signs = {
      {.taint = kKarpenterTaints},
      {.taint = "ToBeDeletedByClusterAutoscaler"},
      {.taint = "aws-node-termination-handler/*"},
      {.taint = "cloud.google.com/impending-node-termination"},
      {.taint = "node.cloudprovider.kubernetes.io/shutdown"},
      {.taint = "node.kubernetes.io/out-of-service"},
      {.condition = "Ready", .message = "node is shutting down"},
      // AKS raises the same condition for "SpotRebalanceRecommendation Advisory", which takes no node.
      {.condition = "PreemptionScheduled", .message = "Preempt Scheduled", .evicts = kAll},
      {.condition = "PreemptionScheduled", .message = "Preempt Started", .evicts = kAll},
  };
  return signs;
}

// Empty if the node does not show it.
std::string shown(const LeavingSign& sign, const Node& node) {
  const auto has_value = [&](const std::string& value) { return sign.value.empty() || sign.value == value; };
  for (const Taint& taint : node.taints) {
    if (!sign.taint.empty() && matches_any({sign.taint}, taint.key) && has_value(taint.value))
      return "taint " + taint.key;
  }
  for (const auto& [type, message] : node.troubles) {
    if (type == sign.condition && !type.empty() && lower(message).contains(lower(sign.message)))
      return fmt::format("condition {}{}", type, sign.message.empty() ? "" : ": " + sign.message);
  }
  const std::string* value = sign.label.empty() ? nullptr : node.labels.find(sign.label);
  return value != nullptr && has_value(*value) ? "label " + sign.label : "";
}

}  // namespace

bool is_disrupted_by_karpenter(const Node& node) {
  return !shown({.taint = kKarpenterTaints}, node).empty();
}

Leaving leaving_of(const Node& node, const std::vector<LeavingSign>& signs) {
  Leaving leaving;
  // Karpenter waits for a pod that has its do-not-disrupt annotation. That saves the pod when the node has
  // expired or drifted, and only costs it its drain when the cloud will not wait.
  if (node.interrupted && is_disrupted_by_karpenter(node)) leaving = {"a SpotInterrupted Event", kProtected};
  for (const std::vector<LeavingSign>* table : {&signs, &built_in_signs()}) {
    for (const LeavingSign& sign : *table) {
      if (!leaving.sign.empty() && sign.evicts <= leaving.evicts) continue;
      if (std::string text = shown(sign, node); !text.empty()) leaving = {std::move(text), sign.evicts};
    }
  }
  if (leaving.sign.empty() && node.deleting) leaving.sign = "the Node is being deleted";
  return leaving;
}

}  // namespace rayberth
