#pragma once

#include "placement/actions/plan.h"

namespace rayberth {

// Whether the waiting gang must not start, reserve or evict, because of its tenant's `maxGpus`.
bool is_held_back(const Snapshot& view, const Gang& gang, Time now);

}  // namespace rayberth
