#pragma once

#include "placement/queue/gang.h"

namespace rayberth {

struct PodBackoff {
  int attempts = 0;  // Times that it was given room in vain.
  Time until;
};

// What kube-scheduler and the API server have said of a pod's nodes.
struct NodeVerdicts {
  // Finding out which nodes kube-scheduler offers to the pod.
  enum class Probe : uint8_t { kNone, kDue, kAsked, kAnswered };

  std::vector<NodeConstraint> volumes;  // Where each can be used, once the pod has been vetted.
  NodeIds refused;                      // Planned for it, and then refused by kube-scheduler or at binding.
  Probe probe = Probe::kNone;
  NodeIds asked_about;  // With room for it when it was last woken for that.
  NodeIds unoffered;    // With room for it, and missing from its last offer.

  bool has_asked_for_volumes = false;
  // Those that were missing from its offers though they had room. It waits for none of them until then.
  NodeIds useless;
  Time useless_until;
  int times_useless = 0;

  void refuse(const NodeState& node) {
    if (const auto place = std::ranges::lower_bound(refused, node.id);
        place == refused.end() || *place != node.id)
      refused.insert(place, node.id);
  }
  bool rules_out(const NodeState& node) const {
    return std::ranges::binary_search(refused, node.id) || std::ranges::binary_search(unoffered, node.id);
  }
};

struct EvictionBackoff {
  int rounds = 0;  // That did not let it start.
  Time until;
  Strings victims;               // The UIDs of those of the last such round.
  std::set<std::string> spared;  // The UIDs of pods whose eviction was refused.
  Time spared_until;
};

// A pending pod that is ours to place. What has gone wrong with it outlasts its gang, which is often formed
// anew.
struct QueuedPod {
  const Gang* gang =
      nullptr;  // Null until its workload's gangs are next formed, or while it is in none of ours.
  uint64_t arrival = 0;
  Refusal told = Refusal::kNone;  // By filter.
  PodBackoff backoff;
  NodeVerdicts verdicts;
  EvictionBackoff evictions;
};

}  // namespace rayberth
