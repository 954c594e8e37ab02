#include "placement/schedule/scatter.h"

namespace rayberth {

Strings replica_keys(const Books& books, const PodNeeds& pod) {
  if (pod.workload_id.empty() || pod.is_leader || pod.opted_out) return {};
  Strings keys;
  const auto add = [&](std::string_view key) {
    if (!key.empty() && !has(keys, key)) keys.emplace_back(key);
  };
  add(pod.spread_key);
  const Workload* owner = books.cluster.workload(pod.workload_id);
  if (owner != nullptr && owner->lifetime.is_service && pod.pack != true) {
    add(kZoneLabel);
    add(kHostLabel);
  }
  // A member is offered one node, so there is no choice that could be left to kube-scheduler.
  if (pod.pack == false && (!keys.empty() || is_ganged(pod, books.cluster))) add(kHostLabel);
  return keys;
}

Scatter scatter_of(const Books& books, const PodNeeds& pod) {
  Scatter scatter;
  scatter.keys = replica_keys(books, pod);
  scatter.needs_first = !pod.spread_key.empty();
  if (scatter.keys.empty()) return scatter;
  const Workload* owner = books.cluster.workload(pod.workload_id);
  const PodSet* set = owner == nullptr ? nullptr : owner->set(pod.group_name);
  const bool has_hosts = set != nullptr && !pod.replica.empty() && set->size.hosts > 1;
  for (const PodEntry* entry : books.cluster.group(pod.group_key())) {
    const auto& [uid, other] = *entry;
    const NodeState* node = books.ledger.place_of(uid, other);
    if (node == nullptr || other.deleting || uid == pod.uid || !node->leaving.empty()) continue;
    scatter.placed.push_back(node);
    if (has_hosts && other.traits->replica == pod.replica) scatter.own = node;
  }
  return scatter;
}

void warn_of_unknown_spread(Books& books, const std::string& uid, const NodeState& node) {
  const std::string& key = books.pending(uid).spread_key;
  if (key.empty() || !value_for_spread(node, key).empty() || any_node_has(books.cluster, key)) return;
  books.warn(uid, "RuleNotEnforced",
             fmt::format("rayberth.io/spread is not enforced: no node has the label {}", key));
}

}  // namespace rayberth
