#pragma once

#include "placement/actions/plan.h"
#include "placement/report/report.h"

namespace rayberth {

// A gang that is about to be bound still waits.
std::vector<TenantReport> report_tenants(const Snapshot& view, Time now);

}  // namespace rayberth
