#pragma once

#include "status/inventory.h"

namespace rayberth {

// `queue` of docs/status.md: every job that waits, in order, and then those that others' gates hold back. The
// inventory must hold a forecast.
Json::Array report_queue(const Inventory& inventory, Time now);

// The entry of the job that this pending pod is in; null if it is in none. More work is spent on it than the
// whole queue would have.
Json report_job(const Inventory& inventory, const std::string& uid, Time now);

// The gangs of the forecast, in order, whether they start now or wait.
std::vector<const Gang*> gangs_in_order(const Books& books);

}  // namespace rayberth
