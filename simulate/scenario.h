#pragma once

#include "placement/cluster/cluster.h"

namespace rayberth {

inline constexpr const char* kNvidiaGpu = "nvidia.com/gpu";

// Empty nodes, and the pods to draw from.
struct Scenario {
  std::vector<Node> nodes;
  std::vector<PodNeeds> pods;
};

Node make_node(std::string name, int64_t cpu_milli, int64_t memory_mib, int64_t gpus,
               const std::string& model);
PodNeeds make_pod(int64_t cpu_milli, int64_t memory_mib, int64_t gpus, Strings models = {});

// With a leader, and no other set yet.
Workload make_workload();

int64_t total_gpus(const std::vector<Node>& nodes, const PlacementSettings& settings);

// An invented cluster of mixed GPU models, with pods to match.
Scenario sample_scenario();

// 512 nodes of 8 GPUs, 16 to a rack and 4 racks to a block.
std::vector<Node> racked_nodes();
Strings racked_levels();

}  // namespace rayberth
