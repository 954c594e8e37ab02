#pragma once

#include "placement/plan/spread.h"

// Which worker groups have their replicas kept apart.
namespace rayberth {

// The node labels that they are kept apart by, the weightiest first.
Strings replica_keys(const Cluster& cluster, const PodNeeds& pod);

// For a pod that is in no gang but its own.
Scatter scatter_of(const Cluster& cluster, const PodNeeds& pod);

}  // namespace rayberth
