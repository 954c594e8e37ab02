#pragma once

#include "placement/plan/topology.h"
#include "placement/schedule/ledger.h"

namespace rayberth {

// The pods that must be placed together with one member, or why there are none yet.
struct Gang {
  Refusal refusal = Refusal::kNone;
  std::string detail;  // Must not change while the refusal stands.

  std::vector<const PodNeeds*> members;  // In the order of the layout's replicas.
  Layout layout;
  bool completes_a_bound_part = false;
};

// A group's first gang is one replica if that has several hosts and no rule covers the whole group.
// Otherwise it is the group's minimum under an autoscaler, or all its replicas. After that, each replica
// is a gang of its own, and so are the missing pods of one.
Gang form_gang(const PodNeeds& member, const Cluster& cluster, const Ledger& ledger, const Config& config);

}  // namespace rayberth
