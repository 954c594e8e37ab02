#pragma once

#include "placement/actions/plan.h"
#include "placement/report/explanation.h"

namespace rayberth {

// For a pending pod.
PodReport report_pod(const Snapshot& view, const Knowledge& known, const std::string& uid, Time now);
// Of these pending pods of one job, one of the gang that the others most depend on.
const std::string& most_telling(const Snapshot& view, const Strings& uids);

}  // namespace rayberth
