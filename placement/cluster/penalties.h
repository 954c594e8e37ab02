#pragma once

#include <deque>
#include <unordered_set>

#include "placement/workload/settings.h"

namespace rayberth {

// What a node or a job has drawn on itself. Each time it does so again, that lasts twice as long.
struct Penalty {
  int64_t strikes = 0;
  Time until;
  std::string cause;
  std::string witness;  // The tenant whose pods a node has rejected, unless there are several.

  // Says whether it counts, as it does unless the last is still running.
  bool strike(std::chrono::seconds first, Time now);
  bool operator==(const Penalty&) const = default;
};

struct Penalties {
  static constexpr size_t kMostOfAKind = 1000;

  std::map<std::string, Penalty> nodes;  // By name.
  std::map<std::string, Penalty> jobs;   // By penalty_key().

  // Forgets those that ended long ago, and the oldest beyond the most.
  void prune(Time now);
  bool operator==(const Penalties&) const = default;
};

// A job that is given another image begins anew.
std::string penalty_key(const std::string& namespace_name, const std::string& job, uint32_t images);

// The pods that we have lately been asked to bind. Anyone can have a kubelet reject a pod, by naming a full
// node in it, so only these count against their nodes.
class RecentBindings {
 public:
  void add(const std::string& uid);
  bool take(const std::string& uid) { return hashes_.erase(std::hash<std::string>()(uid)) > 0; }

 private:
  std::deque<size_t> order_;
  std::unordered_set<size_t> hashes_;
};

}  // namespace rayberth
