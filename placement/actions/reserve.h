#pragma once

#include "placement/actions/action.h"

namespace rayberth {

// Keeps room as it comes free, on each kind of hardware: for the first large gang, which also evicts the pods
// in its way that overrun, and then for the first that is not large.
std::unique_ptr<Action> make_reserve_for_large(Review& review);
std::unique_ptr<Action> make_reserve_for_small(Review& review);

// Whether the gang would reserve if it were the first of its kind.
bool may_reserve(const Snapshot& view, const Gang& gang, Time now);

}  // namespace rayberth
