#pragma once

#include "placement/cluster/cluster.h"

namespace rayberth {

// The topology rule that a pod's required affinity to pods like itself comes to. kube-scheduler lets the
// first of those go anywhere, and has the others follow it.
struct Tie {
  enum class Scope : uint8_t { kNone, kReplica, kSet, kWorkload, kUnplannable };

  Scope scope = Scope::kNone;
  std::string key;
  bool parts_replicas = false;  // Its anti-affinity also keeps other replicas out of its domain.
};

// Of a pending pod of a workload.
Tie tie_of(const PodNeeds& pod, const Cluster& cluster);

inline constexpr std::string_view kUnplannableTie =
    "required pod affinity that joins some members and not others, or that has a second topology key";

}  // namespace rayberth
