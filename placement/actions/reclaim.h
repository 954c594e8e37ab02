#pragma once

#include "placement/actions/action.h"

namespace rayberth {

// Evicts the workers of finished jobs for a gang of any priority, under `eviction.reclaimFinishedAfter`.
std::unique_ptr<Action> make_reclaim(Review& review);

}  // namespace rayberth
