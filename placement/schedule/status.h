#pragma once

#include "placement/schedule/books.h"

namespace rayberth {

struct Status {
  bool leading = false;
  size_t promises = 0;
  size_t open_holds = 0;
  size_t waiting_pods = 0;    // In a gang that has no room, or refused by themselves.
  size_t waiting_groups = 0;  // Worker groups with a pod in such a gang.
  size_t gated_pods = 0;
  Time longest_waiting_since = Time::max();  // Of those groups.
  size_t queued_jobs = 0;                    // Gangs and single pods.
  Time queue_waiting_since = Time::max();
  size_t reserving_jobs = 0;
  size_t evicting_jobs = 0;
  int64_t reserved_idle_gpus = 0;
  Counts counts;
};

Status status_of(const Books& books, Time now);

}  // namespace rayberth
