#pragma once

#include "placement/actions/plan.h"
#include "placement/report/explanation.h"

namespace rayberth {

// Why a pending pod is not placed, or where it would go. A pod in the queue keeps off what is assumed and
// reserved; any other is taken as if it alone waited.
Explanation explain_pod(const Snapshot& view, const PodNeeds& pod, Time now);

}  // namespace rayberth
