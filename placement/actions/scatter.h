#pragma once

#include "placement/plan/spread.h"

namespace rayberth {

// How the replicas of the pod's group are kept apart. It has no keys where they are not.
Scatter scatter_rule(const Cluster& cluster, const PodNeeds& pod);
// The same for a single pod, with where the others are.
Scatter scatter_of(const Cluster& cluster, const PodNeeds& pod);

}  // namespace rayberth
