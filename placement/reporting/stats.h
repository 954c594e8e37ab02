#pragma once

#include "placement/binding/binder.h"

namespace rayberth {

// What the metrics count.
struct Stats {
  bool leading = false;
  size_t assumed_pods = 0;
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
  Binder::Counts binding;
  EvictionCounts evictions{};
  EvictionCounts withheld_evictions{};
  uint64_t requeues = 0;
  uint64_t backfills = 0;
  uint64_t intrusions = 0;  // Pods of other schedulers that took reserved room.
};

// Fills in those of the queue and its reservations.
void count_queue(const Snapshot& view, const Nominator& nominator, Time now, Stats& stats);

}  // namespace rayberth
