#pragma once

#include "placement/policy/eviction.h"

namespace rayberth {

// A node on which kube-scheduler would evict `victims` to make room.
struct Candidate {
  std::string node_name;
  Strings victims;  // UIDs.
  int64_t budget_violations = 0;

  // The victims that are known to be bound.
  PodEntries bound_victims(const Cluster& cluster) const;
  // kube-scheduler's watch can be ahead of ours, and nobody can say what is lost with a pod that is not
  // known.
  bool is_known(const Cluster& cluster) const { return bound_victims(cluster).size() == victims.size(); }
};

// The candidates that the pod's rules and the evaluator allow, the least harmful first. One on `begun_on`
// comes before all others, since a different answer while its victims terminate would cost more of them.
std::vector<const Candidate*> rank_candidates(const PodShape& pod, const std::vector<Candidate>& candidates,
                                              const std::string& begun_on, VictimEvaluator& evaluator,
                                              const Cluster& cluster);

}  // namespace rayberth
