#pragma once

#include "placement/cluster/cluster.h"
#include "placement/report/concern.h"

namespace rayberth {

std::vector<Concern> concerns_of(const NodeState& node, const Cluster& cluster);

// Whether it is nearer than queue.defaultRuntime, and yet to come.
bool is_before_maintenance(const NodeState& node, const Cluster& cluster);

}  // namespace rayberth
