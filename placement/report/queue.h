#pragma once

#include "placement/workload/refusal.h"
#include "placement/workload/settings.h"

// The queue as people see it. docs/status.md describes the fields.
namespace rayberth {

// How much of the cluster could be read.
struct Knowledge {
  bool tells_room = true;  // All that decides what fits.
  bool has_all_workloads = true;
  bool is_live = false;  // Not from files, which can be written by hand.
  // What our last Event on that pod said; empty if nothing.
  std::function<std::string(const std::string& uid)> last_event = [](const std::string&) { return ""; };
};

// A job by the name that people know it by.
struct JobName {
  std::string namespace_name;
  std::string workload;  // Empty for a pod of none.
  std::string job;       // Such as `job/tune` or `pod/x`.
};

struct Ending {
  std::string_view by;
  std::optional<Time> time;
};

struct Blocker {
  JobName name;
  std::string id;
  std::string_view state;
  int64_t gpus = 0;
  Strings nodes;
  Ending ending;
};

struct NearestMiss {
  std::string message;
  std::string level;
  std::string path;
  int64_t fits = 0;
  int64_t needs = 0;
  Strings nodes;
};

// Some idle GPUs, and why they do not let the job start.
struct IdleGpus {
  std::string_view reason;
  std::string message;  // It follows the count, as in "12 are of another model".
  int64_t gpus = 0;
};

struct QueuedJob {
  std::optional<size_t> position;
  JobName name;
  std::string group;
  std::string pod;
  std::string id;
  std::string_view state;
  std::string_view reason;
  std::string message;
  int32_t priority = INT32_MIN;
  std::chrono::seconds waited{};
  std::chrono::seconds limit{};  // 0 for none.
  size_t pods = 0;
  int64_t gpus = 0;
  std::string needs;
  Strings models;
  Strings nodes;
  std::optional<Time> starts_by;
  std::optional<Time> starts_around;  // A guess, where there is no latest start.
  std::string tenant;
  bool is_behind_for_usage = false;  // A job is ahead of it that would not be but for its tenant's usage.
  std::chrono::seconds expected_runtime{};  // 0 unless it has been learnt.
  std::vector<Blocker> blocked_by;          // The last to end first.
  bool skipped = false;
  std::optional<NearestMiss> nearest_miss;
  std::vector<IdleGpus> idle;
  std::optional<Time> deadline;  // When its controller fails it, if it has not started.
  bool misses_deadline = false;
  std::vector<Blocker> would_evict;
};

// A job that needs attention for a reason other than its turn.
struct JobNotice {
  JobName name;
  std::string_view reason;
  std::string message;  // It follows the job's name.
  int64_t gpus = 0;     // That it holds.
};

// A label key without its prefix: `rack` for `example.com/rack`.
inline std::string short_key(const std::string& key) {
  return key.substr(key.rfind('/') + 1);
}

}  // namespace rayberth
