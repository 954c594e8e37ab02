#pragma once

#include "document/json.h"

namespace rayberth {

// A command that does, inside `container`, what the kubelet does for a lifecycle handler. A container has one
// preStop handler, so this is how the pod's own can follow a drain. The command is empty for no handler; an
// error says why there is none.
Result<Strings> command_of_handler(const Json& handler, const Json& container);

}  // namespace rayberth
