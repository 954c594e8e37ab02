#pragma once

#include "placement/plan/spread.h"

namespace rayberth {

// Pods that replica-topology keeps together.
struct Replica {
  int64_t pods = 0;
  const NodeState* anchor = nullptr;  // Where another pod of it is already.
};

// How one group's pods are to lie.
struct Layout : Togetherness {
  std::vector<Replica> replicas;  // Those with an anchor come first; the others are all of one size.
  bool parts_replicas = false;    // No two may share a domain of replica-topology.
  Scatter scatter;
  Strings spread_keys;
  int64_t growth = 0;  // Pods that an autoscaler may add later.
};

// A node for each pod, in the order of the replicas; none when the rules cannot be met.
Nodes lay_out(const Layout& layout, std::vector<Opening> openings);

// How many of the layout's pods the openings could take, if no topology but replica-topology applied.
int64_t capacity_for(const Layout& layout, const std::vector<Opening>& openings);

}  // namespace rayberth
