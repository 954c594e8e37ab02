#pragma once

#include "placement/actions/plan.h"

namespace rayberth {

// Whether the gang's job has ended, and a live one waits for a node that it could take.
bool gives_way(const Snapshot& view, const Gang& gang, Time now);

}  // namespace rayberth
