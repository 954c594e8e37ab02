#pragma once

#include "placement/policy/runtime.h"

namespace rayberth {

// The nodes that go down for maintenance before these pending pods would have ended, if they started now. In
// order of name.
Nodes outlasted_by(const Strings& uids, const Cluster& cluster);

}  // namespace rayberth
