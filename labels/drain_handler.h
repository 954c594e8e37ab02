#pragma once

#include "document/json.h"
#include "labels/annotations.h"

namespace rayberth {

// How long Ray may drain before a head or worker stops; 0 for not at all.
std::chrono::seconds drain_time(const Directives& directives, bool is_worker,
                                std::chrono::seconds for_workers);

// A command that does, inside `container`, what the kubelet does for a lifecycle handler. A container has one
// preStop handler, so this is how the pod's own can follow a drain. The command is empty for no handler; an
// error says why there is none.
Result<Strings> command_of_handler(const Json& handler, const Json& container);

}  // namespace rayberth
