#pragma once

#include "placement/cluster/cluster.h"
#include "placement/report/queue.h"

namespace rayberth {

// Of the jobs that have ended and hold GPUs, whose helper is pending, or that are suspended but not by their
// users. In order of name.
std::vector<JobNotice> notices_on_jobs(const Cluster& cluster, Time now);
// Nothing unless it misses its deadline.
std::optional<JobNotice> notice_on_deadline(const QueuedJob& job);

// Whether the pending pods show that no leader looks after them.
bool seems_unattended(const Cluster& cluster, const Knowledge& known, Time now);

}  // namespace rayberth
