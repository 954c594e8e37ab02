#pragma once

#include "placement/actions/proposal.h"
#include "placement/reporting/gpu_tally.h"

// Why a job does not fit though GPUs are idle.
namespace rayberth {

struct Shortfall {
  Miss miss;
  // Every idle GPU is in one entry, as the pods that are furthest from fitting see it. The most come first,
  // and those that it could use last. Empty unless those pods ask for GPUs.
  std::vector<IdleGpus> idle;
  std::vector<const Reservation*> kept_by;  // Those that keep room which it could use.
};

// For a waiting gang of a forecast.
Shortfall shortfall_of(const Snapshot& view, const Gang& gang, const GpuTallies& tallies, Time now);

}  // namespace rayberth
