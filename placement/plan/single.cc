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
        check_open(pod.eligibility, *node) == Refusal::kNone &&
        (!has_rules || check_rules(pod.eligibility, *node) == Refusal::kNone)) {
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
  const Bid bid = scorer.bid(pod, pod.request, pod.is_leader);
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

Decision place_apart(const PodNeeds& pod, const Nodes& offered, const Scorer& scorer,
                     const Scatter& scatter) {
  Decision decision = place_single(pod, offered, scorer, true);
  const Bid bid = scorer.bid(pod, pod.request, false);
  std::vector<Opening> openings;
  for (const NodeState* node : std::exchange(decision.nodes, {}))
    openings.push_back({node, 1, scorer.rank(bid, *node, node->free)});
  std::vector<Opening*> all;
  for (Opening& opening : openings) all.push_back(&opening);
  spread_out(all, {scatter, pod.scheduling.spread_keys, {}, {}, 1}, 1, decision.nodes);
  return decision;
}

}  // namespace rayberth
