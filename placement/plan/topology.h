#pragma once

#include "placement/plan/domains.h"
#include "placement/plan/scorer.h"

namespace rayberth {

// A node with room for some members.
struct Opening {
  const NodeState* node = nullptr;
  int64_t room = 0;
  Rank rank;
};

// Pods that replica-topology keeps together.
struct Replica {
  int64_t pods = 0;
  const NodeState* anchor = nullptr;  // Where another pod of it is already.
};

// How one group's pods are to lie.
struct Layout : Togetherness {
  std::vector<Replica> replicas;  // Those with an anchor come first; the others are all of one size.
  Strings spread_keys;
  int64_t growth = 0;  // Pods that an autoscaler may add later.
};

// A node for each pod, in the order of the replicas; none when the rules cannot be met.
Nodes lay_out(const Layout& layout, std::vector<Opening> openings);

// How many of the layout's pods the openings could take, if no topology but replica-topology applied.
int64_t capacity_for(const Layout& layout, const std::vector<Opening>& openings);

}  // namespace rayberth
