#pragma once

#include "placement/actions/plan.h"
#include "placement/report/queue.h"

// These take a snapshot in which all that waits has been planned.
namespace rayberth {

// Report::queue.
std::vector<QueuedJob> report_queue(const Snapshot& view, const Knowledge& known, Time now);
// The entry of the job that this pending pod is in, if any. More work is spent on it than the whole queue
// would have.
std::optional<QueuedJob> report_job(const Snapshot& view, const Knowledge& known, const std::string& uid,
                                    Time now);

// Whether they start now or wait.
std::vector<const Gang*> gangs_in_order(const Snapshot& view);

// Whether only kube-scheduler, or whoever has put a gate on it, can say why a single pod waits.
inline bool waits_for_others(const PodNeeds& pod) {
  return !pod.other_gates.empty() || is_for_other_obstacle(pod.progress.verdict);
}

}  // namespace rayberth
