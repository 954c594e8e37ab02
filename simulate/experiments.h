#pragma once

#include "simulate/policies.h"
#include "simulate/scenario.h"

// Each experiment draws the same pods for every policy, given the seed. A policy starts cold and sees only
// past arrivals, and a pod that fits nowhere is dropped.
namespace rayberth {

// Counts of what was asked for and of what was then missed.
struct Share {
  double missed = 0;
  double asked = 0;

  void count(int64_t amount, bool miss);
  void add(const Share& other);
  // Nothing when nothing was asked for.
  std::optional<double> percent() const;
};

struct Outcomes {
  Share unallocated;   // Fill: the cluster's GPUs.
  Share gpu_demand;    // Churn: GPUs asked for.
  Share large_pods;    // Churn: pods of 8 GPUs or more.
  Share cpu_pods;      // Fill and churn: pods with no GPU.
  Share split_groups;  // Groups: those admitted, missed when they span racks.
  Share redirected;    // Fill: pods, missed when a sample lacked their node.

  void add(const Outcomes& other);
};

// The pods of a fill: drawn uniformly, with replacement, until they ask for as many GPUs as there are.
std::vector<const PodNeeds*> draw_fill(const Scenario& scenario, const Config& config, uint64_t seed);
Outcomes run_fill(PolicyChoice policy, const Scenario& scenario, const Config& config, uint64_t seed);

// Poisson arrivals at 90% of the GPUs, with exponential lifetimes of mean 1, counted for t in [4, 8).
Outcomes run_churn(PolicyChoice policy, const Scenario& scenario, const Config& config, uint64_t seed);

// Groups of 2 to 16 pods that prefer one domain of `rack_key`, at 85% load, counted for t in [5, 55).
// Each group's pods have one of `sizes` GPUs, of the kind that the nodes have most of.
Outcomes run_groups(PolicyChoice policy, const std::vector<Node>& nodes, const std::string& rack_key,
                    const std::vector<int64_t>& sizes, const Config& config, uint64_t seed);

}  // namespace rayberth
