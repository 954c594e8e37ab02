#pragma once

#include "placement/actions/plan.h"

namespace rayberth {

// A job that has ended, or that has lately given back room which it did not start in, gets no node for which
// another job waits. kNone for any other, and while none does.
Refusal why_it_gives_way(const Snapshot& view, const Gang& gang, Time now);

}  // namespace rayberth
