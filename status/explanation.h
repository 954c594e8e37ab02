#pragma once

#include "status/inventory.h"

// What `explain -o json` prints.
namespace rayberth {

// For a pod that is bound or has finished.
Json report_on_settled(const Pod& pod);
Json report_on_pending(Inventory& inventory, const std::string& uid, Time now);
// For the pods of these workloads, by way of the one that says most.
Json report_on_job(Inventory& inventory, const JobName& name, const Strings& workload_ids, Time now);

// Adds those of the job that the report names.
Json with_notices(Json report, const Inventory& inventory, Time now);

// The same report, for people.
std::string format_explanation(const Json& raw);

}  // namespace rayberth
