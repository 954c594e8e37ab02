#include "placement/workload/job_wait.h"

#include "kube/api/timestamp.h"

namespace rayberth {

JobWait parse_job_wait(const std::string& text, Time created) {
  const StringMap pairs = parse_pairs(text);
  const auto time_in = [&](const char* key) {
    return std::max(parse_timestamp(value_of(pairs, key)).value_or(Time::max()), created);
  };
  return {time_in("since"), std::max(time_in("since"), time_in("paused"))};
}

std::string format_job_wait(const JobWait& wait) {
  StringMap pairs;
  if (wait.since != Time::max()) pairs["since"] = format_timestamp(wait.since);
  if (wait.paused != Time::max()) pairs["paused"] = format_timestamp(wait.paused);
  return format_pairs(pairs);
}

}  // namespace rayberth
