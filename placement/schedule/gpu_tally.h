#pragma once

#include "placement/plan/domains.h"
#include "placement/schedule/books.h"

// Where the GPUs stand, for `status` and the metrics.
namespace rayberth {

// Each GPU is in one of the five states after `all`.
struct GpuTally {
  int64_t all = 0;
  int64_t used = 0;
  int64_t free = 0;
  int64_t reserved = 0;  // Idle, and kept for a waiting job.
  int64_t leaving = 0;   // On a node that is going away, idle or not.
  int64_t cordoned = 0;  // Idle, on a node that is cordoned or not ready.

  int64_t idle = 0;      // In any state, with no pod bound to them.
  int64_t promised = 0;  // Of the free ones, to pods that are about to be bound.

  int64_t open() const { return free - promised; }
  void add(const GpuTally& more);
};

// One for each of Cluster::nodes().
using GpuTallies = std::vector<GpuTally>;

GpuTallies tally_gpus(const Books& books, Time now);

// Whether the node takes no new pod until somebody mends or uncordons it.
bool is_closed(const Node& node);

// `unknown` where its labels do not say.
const std::string& model_of(const NodeState& node);

// The most GPUs of one model that could be had now, without reserved ones: by one pod, and by a gang of pods
// that each take a whole node.
struct LargestGang {
  int64_t on_a_node = 0;
  std::vector<int64_t> in_a_domain;  // For each level of the hierarchy.
  int64_t anywhere = 0;

  // All of them, under `node`, the levels' keys and `cluster`.
  std::map<std::string, int64_t> by_scope(const Strings& hierarchy) const;
};

std::map<std::string, LargestGang> largest_gangs(const Cluster& cluster, const GpuTallies& tallies,
                                                 const Strings& hierarchy);

// The level by which GPUs are counted where none is configured.
inline constexpr const char* kZoneLevel = "topology.kubernetes.io/zone";

}  // namespace rayberth
