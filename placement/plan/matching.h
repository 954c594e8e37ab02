#pragma once

#include "placement/plan/pod_set.h"

namespace rayberth {

// place_set() for members that may not all use the same nodes, as when each has a volume in its own zone.
Nodes match_members(const PodSetRequest& set, const std::vector<Opening>& openings);

}  // namespace rayberth
