#include "placement/plan/victims.h"

namespace rayberth {
namespace {

// A gang is of no use without all its members.
size_t pods_lost_with(const PodState* victim, const Cluster& cluster) {
  if (victim == nullptr || victim->group_key.empty()) return 1;
  const std::string owner = owner_in(victim->group_key);
  const RayClusterNeeds* ray_cluster = cluster.ray_cluster(owner);
  if (ray_cluster == nullptr || !ray_cluster->rules.gang)
    return victim->in_gang ? cluster.group(victim->group_key).size() : 1;
  size_t pods = 1;
  for (const auto& group : ray_cluster->groups) pods += cluster.group(worker_key(owner, group.first)).size();
  return pods;
}

auto harm_of(const Eviction& eviction, const Cluster& cluster) {
  int32_t highest_priority = INT32_MIN;
  size_t pods_lost = 0;
  for (const std::string& uid : eviction.victims) {
    const PodState* victim = cluster.pod(uid);
    highest_priority = std::max(highest_priority, victim == nullptr ? 0 : victim->priority);
    pods_lost += pods_lost_with(victim, cluster);
  }
  return std::tuple(eviction.budget_violations, highest_priority, pods_lost,
                    std::string_view(eviction.node_name));
}

}  // namespace

std::vector<const Eviction*> rank_evictions(const PodShape& pod, const std::vector<Eviction>& candidates,
                                            const std::string& begun_on, const Cluster& cluster) {
  std::multimap<std::pair<bool, decltype(harm_of(candidates.front(), cluster))>, const Eviction*> ranked;
  for (const Eviction& candidate : candidates) {
    const NodeState* node = cluster.node(candidate.node_name);
    if (node != nullptr && check_rules(pod.eligibility.rules, node->facts) == Refusal::kNone)
      ranked.emplace(std::pair(candidate.node_name != begun_on, harm_of(candidate, cluster)), &candidate);
  }
  std::vector<const Eviction*> result;
  for (const auto& entry : ranked) result.push_back(entry.second);
  return result;
}

}  // namespace rayberth
