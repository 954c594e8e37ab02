#pragma once

#include "placement/schedule/engine.h"

namespace rayberth {

// What `explain -o json` prints. A pending pod must have been put in the engine.
Json report_on(const Pod& pod, Engine& engine);

// The same report, for people.
std::string format_explanation(const Json& report);

}  // namespace rayberth
