#pragma once

#include "document/json.h"
#include "placement/workload/settings.h"

// Jobs that wait for their GPUs and then run, on nodes that are all alike.
namespace rayberth {

inline constexpr double kHour = 3600;

inline constexpr int64_t kGpusPerNode = 8;

struct Site {
  int64_t nodes = 0;
  int64_t rack_size = 0;  // 0 where racks do not matter.
};

// The times are seconds.
struct TraceJob {
  double arrival = 0;
  double duration = 0;
  int64_t gpus = 0;
  int64_t limit = 0;  // 0 where none is declared.
  std::string tenant = "default";
  std::string name;  // Nothing is learnt of a job that has none.

  // A job that is larger than a node is a gang of whole nodes.
  int64_t pods() const { return (gpus + kGpusPerNode - 1) / kGpusPerNode; }
  int64_t gpus_each() const { return std::min(gpus, kGpusPerNode); }
  bool needs_one_rack(const Site& site) const { return pods() > 1 && pods() <= site.rack_size; }
};

// In order of arrival.
using TraceJobs = std::vector<TraceJob>;

// Adds the rows of a CSV file with the columns arrival_s, duration_s, gpus and optionally limit_s, tenant and
// name.
Result<> read_jobs(std::string_view text, const Site& site, TraceJobs& into);

// An invented two months, in which the site is busy for about four fifths of the time.
TraceJobs sample_jobs(const Site& site, uint64_t seed);

struct Fate {
  double waited = 0;  // For a job that was evicted, until each of its starts.
  double lost = 0;    // The time that it ran for nothing.
  std::optional<double>
      guessed;  // The wait that `startsAround` gave when it came. Only some are asked about.
};
// One for each job.
using Fates = std::vector<Fate>;

enum class JobModel : uint8_t { kNoQueue, kStrictFifo, kEasyExact };

Fates run_model(JobModel model, const TraceJobs& jobs, const Site& site);

// Through the real Scheduler. A job that it evicts is submitted again, with no limit.
Result<Fates> replay(const TraceJobs& jobs, const Site& site, const Config& config,
                     const std::function<void(size_t arrived)>& on_progress);

}  // namespace rayberth
