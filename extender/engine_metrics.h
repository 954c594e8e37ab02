#pragma once

#include "placement/schedule/engine.h"
#include "server/metrics.h"

namespace rayberth {

// Has each scrape read the engine's state. `engine` must outlive the scrapes.
void observe_engine(Metrics& metrics, Engine& engine);

}  // namespace rayberth
