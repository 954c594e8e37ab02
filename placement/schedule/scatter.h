#pragma once

#include "placement/plan/spread.h"
#include "placement/schedule/books.h"

// Which worker groups have their replicas kept apart.
namespace rayberth {

// The node labels that they are kept apart by, the weightiest first.
Strings replica_keys(const Books& books, const PodNeeds& pod);

// For a pod that is in no gang but its own.
Scatter scatter_of(const Books& books, const PodNeeds& pod);

// Raises an Event if the pod's `spread` names a label that no node has. `node` is where it goes.
void warn_of_unknown_spread(Books& books, const std::string& uid, const NodeState& node);

}  // namespace rayberth
