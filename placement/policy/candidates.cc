#include "placement/policy/candidates.h"

namespace rayberth {

PodEntries Candidate::bound_victims(const Cluster& cluster) const {
  PodEntries found;
  for (const std::string& uid : victims) {
    if (const auto pod = cluster.pods().find(uid); pod != cluster.pods().end() && pod->second.node != nullptr)
      found.push_back(&*pod);
  }
  return found;
}

std::vector<const Candidate*> rank_candidates(const PodShape& pod, const std::vector<Candidate>& candidates,
                                              const std::string& begun_on, VictimEvaluator& evaluator,
                                              const Cluster& cluster) {
  std::multimap<std::tuple<bool, Harm, std::string_view>, const Candidate*> ranked;
  for (const Candidate& candidate : candidates) {
    const NodeState* node = cluster.node(candidate.node_name);
    const PodEntries victims = candidate.bound_victims(cluster);
    if (node == nullptr || candidate.budget_violations > 0 || !candidate.is_known(cluster) ||
        check_open(pod.eligibility, *node) != Refusal::kNone ||
        check_rules(pod.eligibility, *node) != Refusal::kNone || !evaluator.objections_to(victims).empty())
      continue;
    const Harm harm = evaluator.harm_of(victims);
    ranked.emplace(std::tuple(candidate.node_name != begun_on, harm, std::string_view(candidate.node_name)),
                   &candidate);
  }
  std::vector<const Candidate*> result;
  for (const auto& entry : ranked) result.push_back(entry.second);
  return result;
}

}  // namespace rayberth
