#include "placement/actions/scatter.h"

#include "placement/queue/formation.h"

namespace rayberth {

Scatter scatter_rule(const Cluster& cluster, const PodNeeds& pod) {
  if (pod.workload_id.empty() || pod.is_leader || pod.opted_out) return {};
  Scatter scatter{.needs_first = !pod.spread_key.empty()};
  Strings& keys = scatter.keys;
  const auto add = [&](std::string_view key) {
    if (!key.empty() && !has(keys, key)) keys.emplace_back(key);
  };
  add(pod.spread_key);
  const Workload* owner = cluster.workload(pod.workload_id);
  if (owner != nullptr && owner->spreads && pod.pack != true) {
    const size_t asked_for = keys.size();
    add(kZoneLabel);
    add(kHostLabel);
    // Replicas of several hosts that shared a node would all fail with it.
    const PodSet* set = owner->set(pod.group_name);
    if (!pod.pack && pod.spread_key != kHostLabel && (set == nullptr || set->size.hosts == 1))
      scatter.loose_keys = keys.size() - asked_for;
  }
  // A member is offered one node, so there is no choice that could be left to kube-scheduler.
  if (pod.pack == false && (!keys.empty() || is_ganged(pod, cluster))) add(kHostLabel);
  return scatter;
}

Scatter scatter_of(const Cluster& cluster, const PodNeeds& pod) {
  Scatter scatter = scatter_rule(cluster, pod);
  if (scatter.keys.empty()) return scatter;
  const Workload* owner = cluster.workload(pod.workload_id);
  const PodSet* set = owner == nullptr ? nullptr : owner->set(pod.group_name);
  const bool has_hosts = set != nullptr && !pod.replica.empty() && set->size.hosts > 1;
  for (const PodEntry* entry : cluster.group(pod.group_key())) {
    const auto& [uid, other] = *entry;
    const NodeState* node = cluster.place_of(*entry);
    if (node == nullptr || other.deleting || uid == pod.uid || !node->leaving.empty()) continue;
    scatter.placed.push_back(node);
    if (has_hosts && other.traits->replica == pod.replica) scatter.own = node;
  }
  return scatter;
}

}  // namespace rayberth
