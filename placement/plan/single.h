#pragma once

#include "placement/plan/spread.h"

// A pod that is in no gang. In `offered`, null stands for a node that is not known.
namespace rayberth {

// Where a pod may go, or why nowhere.
struct Decision {
  Nodes nodes;                    // One, unless the choice is left to kube-scheduler.
  Reason reason;                  // With no nodes: of the pod, or the commonest of `per_node`.
  std::vector<Refusal> per_node;  // For each offered node, when they are refused one by one.

  std::string message() const { return std::string(kMessagePrefix) + reason.text(); }
};

Decision refused(Refusal refusal, std::string detail = "");

// The best node. With `advising`, every node that will do.
Decision place_single(const PodNeeds& pod, const Nodes& offered, const Scorer& scorer, bool advising);

// The best of the nodes that have the fewest of the pod's group.
Decision place_apart(const PodNeeds& pod, const Nodes& offered, const Scorer& scorer, const Scatter& scatter);

// The nodes that will do and are as good as any.
Nodes best_nodes(const PodNeeds& pod, const Nodes& offered, const Scorer& scorer);

}  // namespace rayberth
