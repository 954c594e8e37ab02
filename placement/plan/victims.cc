#include "placement/plan/victims.h"

namespace rayberth {

Tenants Eviction::tenants(const Cluster& cluster) const {
  Tenants found;
  for (const std::string& uid : victims) {
    if (const auto pod = cluster.pods().find(uid); pod != cluster.pods().end() && pod->second.node != nullptr)
      found.push_back(&*pod);
  }
  return found;
}

std::vector<const Eviction*> rank_evictions(const PodShape& pod, const std::vector<Eviction>& candidates,
                                            const std::string& begun_on, Judge& judge,
                                            const Cluster& cluster) {
  std::multimap<std::tuple<bool, Harm, std::string_view>, const Eviction*> ranked;
  for (const Eviction& candidate : candidates) {
    const NodeState* node = cluster.node(candidate.node_name);
    const Tenants victims = candidate.tenants(cluster);
    if (node == nullptr || candidate.budget_violations > 0 || !candidate.is_known(cluster) ||
        check_open(pod.eligibility, *node) != Refusal::kNone ||
        check_rules(pod.eligibility.rules, node->facts) != Refusal::kNone ||
        !judge.objections_to(victims).empty())
      continue;
    const Harm harm = judge.harm_of(victims);
    ranked.emplace(std::tuple(candidate.node_name != begun_on, harm, std::string_view(candidate.node_name)),
                   &candidate);
  }
  std::vector<const Eviction*> result;
  for (const auto& entry : ranked) result.push_back(entry.second);
  return result;
}

}  // namespace rayberth
