#pragma once

#include "placement/schedule/scheduler.h"

namespace rayberth {

// What `explain -o json` prints. A pending pod must have been put in the scheduler.
Json report_on(const Pod& pod, Scheduler& scheduler);

// The same report, for people.
std::string format_explanation(const Json& report);

}  // namespace rayberth
