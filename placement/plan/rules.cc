#include "placement/plan/rules.h"

#include "labels/gpu_rules.h"

namespace rayberth {
namespace {

bool allows(const Strings& wanted, const std::string& value) {
  return wanted.empty() || has(wanted, value);
}

}  // namespace

Refusal check_rules(const NodeRules& rules, const NodeFacts& facts) {
  if (!has_gpu_model(rules, facts)) return Refusal::kGpuModel;
  if (rules.gpu_memory_mib > 0 && gpu_memory_for(rules, facts) < rules.gpu_memory_mib)
    return Refusal::kGpuMemory;
  if (!allows(rules.market_types, facts.location.market_type)) return Refusal::kMarketType;
  if (!allows(rules.zones, facts.location.zone)) return Refusal::kZone;
  return allows(rules.regions, facts.location.region) ? Refusal::kNone : Refusal::kRegion;
}

std::optional<NodeFacts> facts_of_claimed_gpu(const Eligibility& eligibility, const NodeState& node) {
  const DeviceInventory* inventory = inventory_of(node.allocatable);
  std::optional<NodeFacts> facts;
  if (!eligibility.gpus || inventory == nullptr || !inventory->has_unlike_gpus()) return facts;
  for (const NodeDevices& gpu : gpus_within_reach(*eligibility.gpus, *inventory)) {
    set_gpu_from_device(facts.emplace(node.facts), gpu.gpu_product, gpu.gpu_memory_mib);
    if (check_rules(eligibility.rules, *facts) != Refusal::kNone) break;
  }
  return facts;
}

bool passes_cordon(const Eligibility& eligibility) {
  static const Taint cordon{kCordonTaint, "", "NoSchedule"};
  return std::ranges::any_of(eligibility.tolerations, [](const Toleration& toleration) {
    return !toleration.key.empty() && tolerates({toleration}, cordon);
  });
}

Refusal check_schedulable(const Eligibility& eligibility, const Node& node) {
  if (node.unschedulable && !passes_cordon(eligibility)) return Refusal::kCordoned;
  for (const Taint& taint : node.taints) {
    if (taint.effect != "PreferNoSchedule" && !tolerates(eligibility.tolerations, taint))
      return Refusal::kTaint;
  }
  return eligibility.constraint.matches(node.name, node.labels) ? Refusal::kNone : Refusal::kNodeAffinity;
}

Refusal check_node(const PodShape& pod, const NodeState& node) {
  if (node.closing && check_open(pod.eligibility, node) != Refusal::kNone)
    return check_open(pod.eligibility, node);
  if (const Refusal refusal = check_rules(pod.eligibility, node); refusal != Refusal::kNone) return refusal;
  if (fits(pod.request, node.free)) return Refusal::kNone;
  return node.assumed.pods > 0 && fits(pod.request, with(node.free, node.assumed)) ? Refusal::kReserved
                                                                                   : Refusal::kNoRoom;
}

Nodes schedulable_nodes(const PodShape& pod, const Cluster& cluster) {
  Nodes nodes;
  std::ranges::copy_if(cluster.nodes(), std::back_inserter(nodes), [&](const NodeState* node) {
    return fits(pod.request, node->allocatable) &&
           check_schedulable(pod.eligibility, node->node) == Refusal::kNone;
  });
  return nodes;
}

}  // namespace rayberth
