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
  double redirected = 0;
  for (const Scenario& scenario : workloads) {
    const Outcomes outcomes = run_fill({.sample = sample}, scenario, config, 1);
    unallocated += *outcomes.unallocated.percent();
    redirected += *outcomes.redirected.percent();
  }
  const auto lists = static_cast<double>(workloads.size());
  fmt::print("  {} of {} nodes: a fill leaves {:.2f}% unallocated, and redirects {:.0f}% of the pods\n",
             sample, nodes, unallocated / lists, redirected / lists);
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
