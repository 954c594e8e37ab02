#pragma once

#include "placement/policy/runtime.h"
#include "placement/tenancy/history.h"

namespace rayberth {

// Learns for how long jobs hold their GPUs. A run is that of one worker group, or of a pod that is in none.
class RunTimes {
 public:
  // `cluster` must outlive it.
  explicit RunTimes(const Cluster& cluster) : cluster_(&cluster) {}

  void load(const History& history);
  void save(History& history) const;

  // For a bound pod that is about to be erased, and was not evicted.
  void note_end(const PodState& pod, Time now);
  // Takes note of the jobs that are outliving their guess, unless it has done so of late.
  void survey(Time now);

  bool is_empty() const { return count_ == 0; }
  // For a job of the tenant of that name.
  std::optional<Guess> guess(const std::string& name, SeriesKey key) const;
  // How much longer a bound pod will run. Nothing unless jobs like it have run before.
  std::optional<Time::duration> stay_of(const PodState& pod, Time now) const;

  // The lower quartile of that. A job waits for whichever pods end first, and those end well before their
  // mean.
  std::optional<Time::duration> early_stay_of(const PodState& pod, Time now) const;

 private:
  // Of some runs, in seconds.
  struct Sums {
    double count = 0;
    double times = 0;
    double roots = 0;

    void add(double seconds);
  };
  struct Known : Series {
    Sums ended;
    Sums overdue;  // The runs that are going on, and have outlived the mean.

    double mean() const { return ended.times / ended.count; }
  };
  // GPU-seconds, of the jobs for which there was a guess.
  struct Record {
    double ran = 0;
    double guessed = 0;
  };
  struct Tenant {
    std::map<SeriesKey, Known> series;
    Record ended;
    Time ended_at;
    Record overdue;

    const Known* find(SeriesKey key) const;
  };

  SeriesKey key_of(const PodState& pod) const;
  // What each of the longer runs had left at the pod's age, in seconds. Empty if there are no runs at all.
  std::vector<double> stays_of(const PodState& pod, Time now) const;
  void add_run(Tenant& tenant, SeriesKey key, uint32_t seconds, Time now);
  void note_overdue(const PodState& pod, Time now);
  void forget_one();
  Record record_of(const Known& series, SeriesKey key, double seconds) const;

  const Cluster* cluster_;
  std::unordered_map<std::string, Tenant> tenants_;
  size_t count_ = 0;  // Of series.
  Time surveyed_at_;
  bool has_forgotten_ = false;
};

}  // namespace rayberth
