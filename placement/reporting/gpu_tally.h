#pragma once

#include "placement/actions/plan.h"
#include "placement/report/report.h"

// Where the GPUs stand, for `status` and the metrics.
namespace rayberth {

// One for each of Cluster::nodes().
using GpuTallies = std::vector<GpuTally>;

GpuTallies tally_gpus(const Snapshot& view, Time now);

// Whether the node is cordoned or not ready.
bool is_closed(const NodeState& node);

// `unknown` where its labels do not say.
const std::string& model_of(const NodeState& node);

// GpuReport::models, for that hierarchy.
std::map<std::string, GpuReport::Model> tally_models(const Cluster& cluster, const GpuTallies& tallies,
                                                     const Strings& hierarchy);

}  // namespace rayberth
