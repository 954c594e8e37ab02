#pragma once

#include "placement/binding/effects.h"

namespace rayberth {

// The write that begins the requeue of a workload's job. Both must be known.
Suspend suspension_of(const std::string& workload_id, EvictionCause cause, const Cluster& cluster);

// Ends every requeue that is under way, whoever began it: a job that has our mark is resumed as soon as its
// controller has acted. It also stops the wait of a job that its user suspends.
class Requeues {
 public:
  // All must outlive it.
  Requeues(const Cluster& cluster, const Waits& waits, Effects& effects)
      : cluster_(&cluster), waits_(&waits), effects_(&effects) {}

  // For a new leader, and for one that no longer leads.
  void begin(Time now);
  void clear() { marked_.clear(); }

  void take(const ParentJobChanged& change, Time now);
  void take(const ResumeResult& result, Time now);
  void run(Time now);
  Time next_deadline() const;
  uint64_t count() const { return count_; }

 private:
  struct Marked {
    Time seen_at;
    Time due;
    bool is_sent = false;
  };

  void pause_wait(const std::string& id, const ParentJob& job, Time now);

  const Cluster* cluster_;
  const Waits* waits_;
  Effects* effects_;
  std::map<std::string, Marked> marked_;  // By the parent job's ID.
  uint64_t count_ = 0;
};

}  // namespace rayberth
