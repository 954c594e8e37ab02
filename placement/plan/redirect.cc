#include "placement/plan/redirect.h"

namespace rayberth {
namespace {

// A smaller margin packs a little better, but more pods then take a second cycle of kube-scheduler's. Costs
// are in the scorer's unit, in which a GPU is worth about 1.
constexpr float kTimes = 2;
constexpr float kMore = 0.05F;

}  // namespace

bool Redirector::beats(const Finding& found, const Rank& rank, const NodeState& sampled) const {
  if (Rank{found.best.tier, (kTimes * found.best.cost) + kMore} >= rank) return false;
  // Such a node only fits more tightly, and later pods fill the sampled one long before whole nodes run out.
  const bool saves_no_gpu = found.best.tier == rank.tier && found.hardware == scorer_->tables_of(sampled) &&
                            scorer_->has_many_whole_peers(sampled);
  return !saves_no_gpu;
}

bool Redirector::may_beat(const PodNeeds& pod, const NodeState& sampled) const {
  const auto last = std::ranges::find_if(findings_, [&](const Finding& one) { return one.is_for(pod); });
  const Rank rank = scorer_->rank(scorer_->bid(pod, pod.request, pod.is_leader), sampled, sampled.free);
  return beats(last != findings_.end() && pricing_ == scorer_->pricing() ? *last : Finding(), rank, sampled);
}

const NodeState* Redirector::search(const PodNeeds& pod, const NodeState& sampled, const Draft& draft) {
  const Bid bid = scorer_->bid(pod, pod.request, pod.is_leader);
  const Rank to_beat = scorer_->rank(bid, sampled, sampled.free);
  const NodeState* best = &sampled;
  Rank least = to_beat;
  for (const NodeState* node : draft.cluster().nodes()) {
    const Amounts& free = draft.free(*node);
    if (!fits(pod.request, free)) continue;
    // Matching labels costs more than ranking, so it comes last.
    if (const Rank rank = scorer_->rank(bid, *node, free);
        rank < least && is_eligible(pod.eligibility, *node)) {
      best = node;
      least = rank;
    }
  }

  if (std::exchange(pricing_, scorer_->pricing()) != scorer_->pricing()) findings_.clear();
  std::erase_if(findings_, [&](const Finding& one) { return one.is_for(pod); });
  findings_.emplace_back(pod, pod.is_leader, least, scorer_->tables_of(*best));
  return best != &sampled && beats(findings_.back(), to_beat, sampled) ? best : nullptr;
}

}  // namespace rayberth
