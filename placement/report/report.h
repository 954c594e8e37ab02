#pragma once

#include "placement/report/concern.h"
#include "placement/report/queue.h"

// What `status` shows. docs/status.md describes the fields.
namespace rayberth {

// Each GPU is in one of the six states after `all`.
struct GpuTally {
  int64_t all = 0;
  int64_t used = 0;
  int64_t free = 0;
  int64_t reserved = 0;   // Idle, and kept for a waiting job.
  int64_t leaving = 0;    // On a node that is going away, idle or not.
  int64_t cordoned = 0;   // Idle, on a node that is cordoned or not ready.
  int64_t unhealthy = 0;  // Withdrawn, or idle on a node that is closed for its health.

  int64_t quarantined = 0;         // Of those.
  int64_t before_maintenance = 0;  // In any state.
  int64_t idle = 0;                // In any state, with no pod bound to them.
  int64_t assumed = 0;             // Of the free ones, by pods that are about to be bound.

  int64_t open() const { return free - assumed; }
  void add(const GpuTally& more) {
    for (const auto count :
         {&GpuTally::all, &GpuTally::used, &GpuTally::free, &GpuTally::reserved, &GpuTally::leaving,
          &GpuTally::cordoned, &GpuTally::unhealthy, &GpuTally::quarantined, &GpuTally::before_maintenance,
          &GpuTally::idle, &GpuTally::assumed})
      this->*count += more.*count;
  }
};

struct GpuReport {
  struct Model {
    GpuTally tally;
    // The most that could be had now, without reserved ones: by one pod under `node`, and by a gang of pods
    // that each take a whole node under the levels' keys and `cluster`.
    std::map<std::string, int64_t> largest_gang;
  };
  struct Domain {
    int64_t nodes = 0;
    GpuTally tally;
  };
  struct Node {
    std::string name;
    Strings path;
    std::string model;
    std::string leaving;
    bool cordoned = false;
    GpuTally tally;
    std::vector<Concern> concerns;
    std::map<std::string, int64_t> running;  // GPUs, by the job's ID.
  };
  struct Job {
    JobName name;
    int64_t gpus = 0;
    Ending ending;
  };

  Strings levels;
  GpuTally total;
  std::map<std::string, Model> models;
  std::map<Strings, Domain> domains;  // By path. Nodes that are in none have the empty one.
  std::vector<Node> nodes;
  std::map<std::string, Job> running;  // Those that hold GPUs, by ID.
};

struct TenantReport {
  std::string name;
  TenantSettings settings;
  int64_t gpus = 0;
  int64_t waiting_gpus = 0;
  double usage = 0;
  double share = 0;
};

struct Report {
  std::vector<QueuedJob> queue;   // In order, and then those that others' gates hold back.
  std::optional<GpuReport> gpus;  // Unless room cannot be told.
  int64_t pods_of_other_schedulers = 0;
  std::vector<JobNotice> notices;
  std::vector<TenantReport> tenants;  // Those that run or wait, in order of name.
};

}  // namespace rayberth
