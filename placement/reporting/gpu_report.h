#pragma once

#include "placement/actions/plan.h"
#include "placement/report/report.h"

namespace rayberth {

GpuReport report_gpus(const Snapshot& view, Time now);

}  // namespace rayberth
