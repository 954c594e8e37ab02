#pragma once

#include "simulate/scenario.h"
#include "tests/bench/bench.h"

namespace rayberth {

// The GPU trace's nodes, with one of its pod lists.
Scenario load_trace(const std::string& list);
// `in_pools` names the nodes so that like ones stand together.
Scenario trace_with(const std::string& list, int copies_of_each_node, bool in_pools);

// Pods of 1, 2, 4 and 8 GPUs, for like nodes of 8.
Scenario four_sizes(int nodes);

Json node_for(const Node& node);
// The stock scheduler gets a pod's models as node affinity, and rayberth as its annotation. `batch` is its
// label ray.io/cluster.
Json pod_for(const PodNeeds& needs, const std::string& name, const std::string& batch,
             const std::string& scheduler);

}  // namespace rayberth
