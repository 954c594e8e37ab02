#pragma once

#include "placement/schedule/gpu_tally.h"
#include "placement/schedule/proposal.h"

// Why a job does not fit though GPUs are idle.
namespace rayberth {

// Some idle GPUs, and why they do not let the job start.
struct IdleGpus {
  std::string_view reason;
  std::string message;  // It follows the count, as in "12 are of another model".
  int64_t gpus = 0;
};

struct Shortfall {
  Miss miss;
  // Every idle GPU is in one entry, as the pods that are furthest from fitting see it. The most come first,
  // and those that it could use last. Empty unless those pods ask for GPUs.
  std::vector<IdleGpus> idle;
  std::vector<const Reservation*> kept_by;  // Those that keep room which it could use.
};

// For a waiting gang of a forecast.
Shortfall shortfall_of(const Books& books, const Gang& gang, const GpuTallies& tallies, Time now);

// A label key without its prefix: `rack` for `example.com/rack`.
std::string short_key(const std::string& key);

}  // namespace rayberth
