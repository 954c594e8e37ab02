#pragma once

#include "placement/cluster/cluster.h"

namespace rayberth {

// When each pending pod began to wait. One that replaces a pod which was deleted while it waited takes that
// wait over. The waits are noted on their workloads, from where the next leader and `status` take them up.
class Waits {
 public:
  struct Note {
    const Workload* workload = nullptr;
    std::string value;  // Of its kGroupWaitsStatus.
  };

  // `cluster` must outlive it.
  explicit Waits(const Cluster& cluster) : cluster_(&cluster) {}

  Time since_of(const PodNeeds& pod, Time now);
  // Of the workload's pods, present or to be replaced. Time::max() if none waits.
  Time oldest_in(const std::string& workload_id) const;

  // Of a pod that no longer waits.
  void take(const PodSettled& pod, Time now);
  void take(const WorkloadChanged& workload, Time now);

  // Those that are to be written now.
  std::vector<Note> take_notes(Time now);
  Time next_deadline() const {
    return std::min(due_.empty() ? Time::max() : due_.begin()->first, next_sweep_);
  }

 private:
  struct Set {
    std::unordered_map<std::string, Time> pods;  // By UID.
    std::multiset<Time> vacant;                  // The waits of the pods that were deleted.

    Time oldest() const;
  };
  struct Record {
    std::map<std::string, Set, std::less<>> sets;
    Time vacant_until;
    Time paused = Time::max();  // When its user suspended it.
    bool was_live = true;
    std::string written;
    Time due = Time::max();
  };

  Record& record_of(const std::string& id, const Workload& workload, Time now);
  void load(const std::string& id, const Workload& workload, Record& record) const;
  static Time& take_over(const PodNeeds& pod, Time created, Record& record);
  void remind(const std::string& id, Record& record, Time time);
  void prune(const std::string& id, const Workload& workload, Record& record, Time now);
  std::string format(const Record& record) const;

  const Cluster* cluster_;
  std::unordered_map<std::string, Record> records_;  // By workload.
  std::set<std::pair<Time, std::string>> due_;
  Time next_sweep_ = Time::max();
};

}  // namespace rayberth
