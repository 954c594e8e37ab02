#pragma once

#include "simulate/scenario.h"

namespace rayberth {

// Nodes and pods from trace files and from `kubectl get nodes,pods` dumps, in any mix.
Result<Scenario> load_scenario(const Strings& paths, const Config& config);

}  // namespace rayberth
