#pragma once

#include "placement/plan/topology.h"

// A gang's soft topology spread. kube-scheduler cannot honour it, since each member is offered one node.
namespace rayberth {

struct Spread {
  const Strings& keys;
  const Nodes& anchors;  // Where the group's other pods are.
  const Level& replica_level;
  int64_t replica_size;
};

// Appends a node for each pod, one by one where the fewest of the group are. The openings must hold them.
void spread_out(const std::vector<Opening*>& openings, const Spread& spread, int64_t pods, Nodes& result);

// Over how many values of the keys the pods could be spread there.
int64_t breadth(const std::vector<Opening*>& openings, const Strings& keys, int64_t pods);

}  // namespace rayberth
