#pragma once

#include "placement/scheduler.h"
#include "server/metrics.h"

namespace rayberth {

// `scheduler` must outlive the metrics.
void observe_tenants(Metrics& metrics, const Scheduler& scheduler);

}  // namespace rayberth
