#pragma once

#include "placement/actions/action.h"

namespace rayberth {

// Keeps room for the first gang on each kind of hardware as it comes free, and evicts the pods in its way
// that overrun.
std::unique_ptr<Action> make_reserve(Review& review);

// Whether the gang would reserve if it were the first of its kind.
bool may_reserve(const Snapshot& view, const Gang& gang, Time now);

}  // namespace rayberth
