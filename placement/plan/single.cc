#include "placement/plan/single.h"

namespace rayberth {
namespace {

Refusal commonest(const std::vector<Refusal>& refusals) {
  std::array<size_t, kRefusalCount> counts{};
  for (const Refusal refusal : refusals) ++counts[static_cast<size_t>(refusal)];
  return refusals.empty() ? Refusal::kNoRoom
                          : static_cast<Refusal>(std::ranges::max_element(counts) - counts.begin());
}

template <class Visit>
void each_fitting(const PodNeeds& pod, const Nodes& offered, const Visit& visit) {
  const bool has_rules = pod.eligibility.rules != NodeRules();
  for (const NodeState* node : offered) {
    if (node != nullptr && fits(pod.request, node->free) &&
        (!has_rules || check_rules(pod.eligibility.rules, node->facts) == Refusal::kNone)) {
      visit(*node);
    }
  }
}

}  // namespace

Decision refused(Refusal refusal, std::string detail) {
  Decision decision;
  decision.reason = {refusal, std::move(detail)};
  return decision;
}

Nodes best_nodes(const PodNeeds& pod, const Nodes& offered, const Scorer& scorer) {
  const Bid bid = scorer.bid(pod, pod.request, pod.is_head);
  Nodes best;
  Rank least;
  each_fitting(pod, offered, [&](const NodeState& node) {
    const Rank rank = scorer.rank(bid, node, node.free);
    if (best.empty() || rank < least) {
      best.clear();
      least = rank;
    }
    if (rank == least) best.push_back(&node);
  });
  return best;
}

Decision place_single(const PodNeeds& pod, const Nodes& offered, const Scorer& scorer, bool advising) {
  Decision decision;
  if (advising) {
    each_fitting(pod, offered, [&](const NodeState& node) { decision.nodes.push_back(&node); });
  } else if (const Nodes best = best_nodes(pod, offered, scorer); !best.empty()) {
    decision.nodes = {std::ranges::min(best, {}, &NodeState::id)};
  }
  if (!decision.nodes.empty()) return decision;
  for (const NodeState* node : offered)
    decision.per_node.push_back(node == nullptr ? Refusal::kUnknownNode : check_node(pod, *node));
  decision.reason.refusal = commonest(decision.per_node);
  return decision;
}

}  // namespace rayberth
