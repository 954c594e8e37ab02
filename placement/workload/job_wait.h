#pragma once

#include "placement/workload/settings.h"

namespace rayberth {

// The wait that a parent job brings to its next attempt. It is kept in kWaitStatus.
struct JobWait {
  Time since = Time::max();   // That for none.
  Time paused = Time::max();  // When its user suspended it.

  // For an attempt that began then. The time for which it was suspended is left out.
  Time since_for(Time attempt) const {
    return since == Time::max() || attempt <= paused ? since : since + (attempt - paused);
  }
  bool operator==(const JobWait&) const = default;
};

// Anyone can write the annotation, so what cannot be read is no wait, and none is older than the job.
JobWait parse_job_wait(const std::string& text, Time created);
// Empty for none.
std::string format_job_wait(const JobWait& wait);

}  // namespace rayberth
