#pragma once

#include "placement/scheduler.h"
#include "server/metrics.h"

namespace rayberth {

// Has each scrape read the Scheduler's state. `scheduler` must outlive the scrapes.
void observe_scheduler(Metrics& metrics, const Scheduler& scheduler);

}  // namespace rayberth
