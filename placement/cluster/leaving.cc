#include "placement/cluster/leaving.h"

#include "labels/annotations.h"

namespace rayberth {
namespace {

using enum LeavingSign::Evicts;

const std::vector<LeavingSign>& built_in_signs() {
  static const std::vector<LeavingSign> signs = {
      // Karpenter evicts no pod that has its do-not-disrupt annotation, even from a spot node that is lost.
      {.taint = "karpenter.sh/disrupted", .evicts = kProtected},
      {.taint = "karpenter.sh/disruption", .evicts = kProtected},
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

Leaving leaving_of(const Node& node, const std::vector<LeavingSign>& signs) {
  Leaving leaving;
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
