// What placement loses when kube-scheduler offers only a sample of the nodes, simulated.

#include <set>

#include "simulate/experiments.h"
#include "tests/bench/bench.h"

namespace rayberth {
namespace {

Scenario trace_with(const std::string& list, int copies_of_each_node, bool in_pools) {
  Scenario scenario = load_trace(list);
  const std::vector<Node> original = std::exchange(scenario.nodes, {});
  // Nodes are searched in order of name.
  for (const Node& node : original) {
    const Amounts size = amounts_of(node.allocatable);
    const std::string pool = fmt::format("{}-{}-{}", value_of(node.labels, "nvidia.com/gpu.product"),
                                         size.of(kNvidiaGpu), size.cpu);
    for (int copy = 0; copy < copies_of_each_node; ++copy)
      scenario.nodes.emplace_back(node).name =
          fmt::format("{}-{}-{}", in_pools ? pool : "node", copy, node.name);
  }
  return scenario;
}

// As kube-scheduler reads percentageOfNodesToScore, where 0 is its default.
size_t sample_size(size_t nodes, size_t percentage) {
  if (percentage == 0) percentage = 50 - std::min<size_t>(nodes / 125, 45);
  return std::max<size_t>(nodes * percentage / 100, 100);
}

// Samples are poorest where like nodes stand together, as those of a pool that was made at once do.
void compare_samples(int copies_of_each_node, bool in_pools) {
  const Config config;
  std::vector<Scenario> workloads;
  for (const char* list : {"default", "gpuspec10", "gpuspec33", "multigpu20", "multigpu50", "cpu250"})
    workloads.push_back(trace_with(list, copies_of_each_node, in_pools));
  const size_t nodes = workloads[0].nodes.size();
  std::set<size_t, std::greater<>> samples;
  for (const size_t percentage : {100, 0, 3}) samples.insert(sample_size(nodes, percentage));
  for (const size_t sample : samples) {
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
        sample, nodes, unallocated / lists, refused / lists, large_refused / lists,
        redirected_in_fill / lists, redirected_in_churn / lists);
  }
}

}  // namespace

void bench_sampling() {
  for (const bool in_pools : {false, true}) {
    fmt::print("  nodes {}\n", in_pools ? "sorted by type" : "in the trace's order");
    for (const int copies : {1, 4}) compare_samples(copies, in_pools);
  }
}

}  // namespace rayberth
