#pragma once

#include "document/json.h"
#include "placement/workload/settings.h"

// A status report for a terminal, and the parts of that which `explain` prints too.
namespace rayberth {

std::string format_status(const Json& raw);

// With no control character in any string, so that names cannot steer a terminal.
Json printable(Json value);

Time time_of(const Json& timestamp);
// Such as `45s`, `2h20m` or `3d4h`.
std::string format_duration(int64_t seconds);
// Such as "a, b and 3 more".
std::string some_of(Strings names, size_t most);

// `job` has `startsBy` and `blockedBy`.
std::string format_latest_start(const Json& job, Time now);
std::string format_blockers(const Json& blockers, Time now);
// For a job that is behindForUsage.
std::string format_usage(const Json& job);
// It follows the job's name.
std::string format_would_evict(const Json& job);
std::string format_idle_gpus(const Json& idle);

}  // namespace rayberth
