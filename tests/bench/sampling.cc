// What placement loses when kube-scheduler offers only a sample of the nodes, simulated.

#include "simulate/experiments.h"
#include "tests/bench/trace.h"

namespace rayberth {
namespace {

void simulate_sampling(const std::vector<Scenario>& workloads) {
  const Config config;
  constexpr size_t kChartsPercentage = 3;
  const size_t nodes = workloads[0].nodes.size();
  const size_t sample = std::max<size_t>(nodes * kChartsPercentage / 100, 100);
  double unallocated = 0;
  double refused = 0;
  double large_refused = 0;
  double redirected_in_fill = 0;
  double redirected_in_churn = 0;
  for (const Scenario& scenario : workloads) {
    Outcomes outcomes = run_fill({.sample = sample}, scenario, config, 1);
    const Outcomes churn = run_churn({.sample = sample}, scenario, config, 1);
    redirected_in_fill += *outcomes.redirected.percent();
    redirected_in_churn += *churn.redirected.percent();
    outcomes.add(churn);
    unallocated += *outcomes.unallocated.percent();
    refused += *outcomes.gpu_demand.percent();
    large_refused += *outcomes.large_pods.percent();
  }
  const auto lists = static_cast<double>(workloads.size());
  fmt::print(
      "  {} of {} nodes: fill {:.2f}% unallocated; churn refuses {:.2f}% of demand, {:.1f}% of 8-GPU "
      "pods; {:.0f}% and {:.0f}% of the pods are redirected\n",
      sample, nodes, unallocated / lists, refused / lists, large_refused / lists, redirected_in_fill / lists,
      redirected_in_churn / lists);
}

}  // namespace

void bench_sampling() {
  // Samples are poorest where like nodes stand together, as those of a pool that was made at once do.
  for (const bool in_pools : {false, true}) {
    fmt::print("  nodes {}\n", in_pools ? "sorted by type" : "in the trace's order");
    std::vector<Scenario> workloads;
    for (const char* list : {"default", "gpuspec10", "gpuspec33", "multigpu20", "multigpu50", "cpu250"})
      workloads.push_back(trace_with(list, 4, in_pools));
    simulate_sampling(workloads);
  }
  fmt::print("  like nodes, and pods of four sizes\n");
  simulate_sampling({four_sizes(5000)});
}

}  // namespace rayberth
