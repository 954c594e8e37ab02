#pragma once

#include "placement/cluster/cluster.h"
#include "placement/tenancy/history.h"

namespace rayberth {

// GPUs, by tenant.
using TenantGpus = std::unordered_map<std::string, int64_t>;

// How a tenant stands among those that run or wait. The first two add up to 1 over them.
struct Standing {
  double share = 0;
  double usage = 0;
  double factor = 1;  // For the urgency of its jobs.
};

// Each tenant's usage, and what that does to its jobs' place in the order.
class FairShare {
 public:
  // What this process has counted for a tenant while it led.
  struct Totals {
    double gpu_seconds = 0;
    uint64_t started_pods = 0;
    double seconds_waited = 0;
  };

  // `cluster` must outlive it.
  explicit FairShare(const Cluster& cluster) : cluster_(&cluster) {}

  // Usage is counted only between begin() and end(), and may be loaded only outside that. begin() adds what
  // the running pods have used since it was last counted.
  void load(const History& history);
  void begin(Time now);
  void end(Time now);
  void save(History& history) const;
  // The tenant's GPUs have changed.
  void note_changed(const std::string& tenant, Time now);
  void note_started(const std::string& tenant, Time::duration waited);

  // `waiting` has every tenant with a waiting job.
  std::unordered_map<std::string, Standing> standings(const TenantGpus& waiting, Time now) const;

  // The name under which the tenant's metrics go, of which there are few.
  const std::string& series_of(const std::string& tenant) const;
  std::map<std::string, Totals> totals(Time now) const;

 private:
  struct Account {
    double usage = 0;  // GPU-seconds, decayed.
    Time counted_to;
    int64_t gpus = 0;  // Since then.
  };

  double usage_at(const Account& account, Time now) const;
  void count(const std::string& tenant, Account& account, Time now);

  const Cluster* cluster_;
  std::unordered_map<std::string, Account> accounts_;
  Time counted_to_;  // While it is not counting.
  size_t prune_at_ = 0;
  mutable std::map<std::string, Totals> totals_;
};

}  // namespace rayberth
