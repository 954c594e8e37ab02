#pragma once

#include "placement/cluster/cluster.h"
#include "placement/workload/refusal.h"

namespace rayberth {

inline constexpr const char* kCordonTaint = "node.kubernetes.io/unschedulable";

// By our annotations. A node whose value is unknown does not match.
Refusal check_rules(const NodeRules& rules, const NodeFacts& facts);
// The facts of the first GPU that the pod could be given there and that breaks a rule of its own, or else of
// any that it could be given. Nothing where those are the node's own facts.
std::optional<NodeFacts> facts_of_claimed_gpu(const Eligibility& eligibility, const NodeState& node);
inline Refusal check_rules(const Eligibility& eligibility, const NodeState& node) {
  if (!eligibility.gpus) return check_rules(eligibility.rules, node.facts);
  const std::optional<NodeFacts> claimed = facts_of_claimed_gpu(eligibility, node);
  return check_rules(eligibility.rules, claimed ? *claimed : node.facts);
}
// A cordon comes before a drain, so only a pod that names its taint goes past it.
bool passes_cordon(const Eligibility& eligibility);

// By the cordon, taints, selector and affinity. kube-scheduler has done this for the nodes that it offers.
Refusal check_schedulable(const Eligibility& eligibility, const Node& node);

// Of a node that is cordoned, going away or broken, which kube-scheduler offers to a pod that tolerates
// everything.
inline Refusal check_open(const Eligibility& eligibility, const NodeState& node) {
  if (!node.closing) return Refusal::kNone;
  if (!node.leaving.empty()) return Refusal::kLeaving;
  if (!node.health.is_ready) return Refusal::kNotReady;
  if (node.health.is_closed) return node.health.is_quarantined ? Refusal::kQuarantined : Refusal::kUnhealthy;
  return passes_cordon(eligibility) ? Refusal::kNone : Refusal::kCordoned;
}

// By both kube-scheduler's rules and ours.
inline bool is_eligible(const Eligibility& eligibility, const NodeState& node) {
  return node.known && check_open(eligibility, node) == Refusal::kNone &&
         check_rules(eligibility, node) == Refusal::kNone &&
         check_schedulable(eligibility, node.node) == Refusal::kNone;
}

// Why a pod cannot go on an offered node now, by our rules and its room.
Refusal check_node(const PodShape& pod, const NodeState& node);

// The nodes that kube-scheduler would offer if they were empty, as far as the engine can tell.
Nodes schedulable_nodes(const PodShape& pod, const Cluster& cluster);

}  // namespace rayberth
