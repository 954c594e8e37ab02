#include "placement/plan/victims.h"

#include "placement/plan/casualties.h"

namespace rayberth {
namespace {

auto harm_of(const Eviction& eviction, const Cluster& cluster) {
  const Tenants victims = eviction.tenants(cluster);
  int32_t highest_priority = victims.size() < eviction.victims.size() ? 0 : INT32_MIN;
  for (const Tenant* victim : victims) highest_priority = std::max(highest_priority, victim->second.priority);
  const size_t pods_lost = casualties_of(victims, cluster).size() + eviction.victims.size() - victims.size();
  return std::tuple(highest_priority, pods_lost, std::string_view(eviction.node_name));
}

}  // namespace

Tenants Eviction::tenants(const Cluster& cluster) const {
  Tenants found;
  for (const std::string& uid : victims) {
    if (const auto pod = cluster.pods().find(uid); pod != cluster.pods().end() && pod->second.node != nullptr)
      found.push_back(&*pod);
  }
  return found;
}

std::vector<const Eviction*> rank_evictions(const PodShape& pod, const std::vector<Eviction>& candidates,
                                            const std::string& begun_on, const Cluster& cluster) {
  std::multimap<std::pair<bool, decltype(harm_of(candidates.front(), cluster))>, const Eviction*> ranked;
  for (const Eviction& candidate : candidates) {
    const NodeState* node = cluster.node(candidate.node_name);
    if (node != nullptr && candidate.budget_violations == 0 &&
        check_open(pod.eligibility, *node) == Refusal::kNone &&
        check_rules(pod.eligibility.rules, node->facts) == Refusal::kNone)
      ranked.emplace(std::pair(candidate.node_name != begun_on, harm_of(candidate, cluster)), &candidate);
  }
  std::vector<const Eviction*> result;
  for (const auto& entry : ranked) result.push_back(entry.second);
  return result;
}

}  // namespace rayberth
