#pragma once

#include "placement/plan/draft.h"
#include "placement/plan/scorer.h"

namespace rayberth {

// Looks beyond kube-scheduler's sample for a node that is much better than the best in it.
class Redirector {
 public:
  // `scorer` must outlive it.
  explicit Redirector(const Scorer& scorer) : scorer_(&scorer) {}

  // False if a search is not worth its time. It reads no other node.
  bool may_beat(const PodNeeds& pod, const NodeState& sampled) const;
  // The best node of all if it is much better than `sampled`, or else null.
  const NodeState* search(const PodNeeds& pod, const NodeState& sampled, const Draft& draft);

 private:
  // The outcome of the last search for pods of one shape.
  struct Finding {
    PodShape shape;
    bool is_leader = false;
    Rank best;
    std::vector<uint32_t> hardware;  // Of the best node.

    bool is_for(const PodNeeds& pod) const { return is_leader == pod.is_leader && shape == pod; }
  };

  // `rank` is that of `sampled`.
  bool beats(const Finding& found, const Rank& rank, const NodeState& sampled) const;

  const Scorer* scorer_;
  uint64_t pricing_ = 0;
  std::vector<Finding> findings_;  // Since the prices last changed, which is a few dozen pods ago at most.
};

}  // namespace rayberth
