#include <atomic>
#include <mutex>
#include <thread>

#include "input/config.h"
#include "simulate/experiments.h"
#include "simulate/figures.h"
#include "simulate/scenario_files.h"

namespace rayberth {
namespace {

using Experiment = std::function<Outcomes(PolicyChoice, uint64_t seed)>;

// For each experiment and policy, the sum over the seeds. Runs share nothing, so they use every core.
std::vector<std::vector<Outcomes>> run_all(const std::vector<Experiment>& experiments,
                                           const SimulateOptions& options) {
  const size_t policies = options.policies.size();
  const size_t total = experiments.size() * policies * options.seeds;
  std::vector<std::vector<Outcomes>> sums(experiments.size(), std::vector<Outcomes>(policies));
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  size_t done = 0;
  const auto work = [&] {
    for (size_t run = next++; run < total; run = next++) {
      const size_t policy = run % policies;
      const size_t experiment = run / policies % experiments.size();
      const auto name = static_cast<PolicyName>(std::ranges::find(kPolicyNames, options.policies[policy]) -
                                                kPolicyNames.begin());
      const Outcomes outcomes =
          experiments[experiment]({name}, options.seed + (run / policies / experiments.size()));
      const std::lock_guard lock(mutex);
      sums[experiment][policy].add(outcomes);
      show_progress(++done, total, "runs");
    }
  };
  show_progress(0, total, "runs");
  std::vector<std::jthread> threads(std::clamp<size_t>(std::thread::hardware_concurrency(), 1, total));
  for (std::jthread& thread : threads) thread = std::jthread(work);
  threads.clear();
  return sums;
}

Figure figure(Figure described, const std::vector<Outcomes>& outcomes, Share Outcomes::* share,
              bool complement = false) {
  for (const Outcomes& outcome : outcomes) {
    const auto percent = (outcome.*share).percent();
    described.values.push_back(percent && complement ? 100 - *percent : percent);
  }
  described.key += "Percent";
  return described;
}

Result<std::vector<Figure>> simulate_pods(const Scenario& scenario, const Config& config,
                                          const SimulateOptions& options) {
  if (std::ranges::none_of(scenario.pods,
                           [&](const PodNeeds& pod) { return gpus_in(pod.request, config.placement) > 0; })) {
    return fail("found no pod that asks for a GPU; give a pod list with -f too");
  }
  auto sums =
      run_all({[&](PolicyChoice policy, uint64_t seed) { return run_fill(policy, scenario, config, seed); },
               [&](PolicyChoice policy, uint64_t seed) { return run_churn(policy, scenario, config, seed); }},
              options);
  std::vector<Outcomes>& both = sums[0];
  for (size_t i = 0; i < both.size(); ++i) both[i].add(sums[1][i]);
  return std::vector{
      figure({"fillUnallocated", "FILL: UNALLOCATED", "Fill: GPUs left unallocated"}, both,
             &Outcomes::unallocated),
      figure({"churnRefused", "CHURN: REFUSED", "Churn: GPU demand refused"}, both, &Outcomes::gpu_demand),
      figure({"largePodsRefused", "8-GPU PODS REFUSED", "Churn: 8-GPU pods refused"}, both,
             &Outcomes::large_pods),
      figure({"cpuPodsRefused", "CPU PODS REFUSED", "CPU-only pods refused"}, both, &Outcomes::cpu_pods)};
}

Result<std::vector<Figure>> simulate_groups(const Scenario& scenario, const Config& config,
                                            const SimulateOptions& options) {
  const Strings& levels = config.labels.topology_levels;
  if (options.rack_key.empty() && levels.empty()) return fail("name the nodes' rack label with --rack-key");
  const std::string& key = options.rack_key.empty() ? levels.back() : options.rack_key;
  if (std::ranges::none_of(scenario.nodes, [&](const Node& node) { return node.labels.contains(key); })) {
    return fail("no node has the label {}; name their rack label with --rack-key", key);
  }
  const auto with_sizes = [&](const std::vector<int64_t>& sizes) -> Experiment {
    return [&, sizes](PolicyChoice policy, uint64_t seed) {
      return run_groups(policy, scenario.nodes, key, sizes, config, seed);
    };
  };
  const auto sums = run_all({with_sizes({1, 2, 4, 8, 8, 8}), with_sizes({8})}, options);
  return std::vector{
      figure({"mixedInOneRack", "MIXED: IN ONE RACK", "Mixed pods: groups in one rack"}, sums[0],
             &Outcomes::split_groups, true),
      figure({"mixedRefused", "REFUSED", "Mixed pods: GPU demand refused"}, sums[0], &Outcomes::gpu_demand),
      figure({"wholeNodeInOneRack", "WHOLE-NODE: IN ONE RACK", "Whole-node pods: groups in one rack"},
             sums[1], &Outcomes::split_groups, true),
      figure({"wholeNodeRefused", "REFUSED", "Whole-node pods: GPU demand refused"}, sums[1],
             &Outcomes::gpu_demand)};
}

}  // namespace

Result<int> simulate_packing(const SimulateOptions& options) {
  // The runs take time in proportion to the square of this.
  constexpr int64_t kMostGpus = 200'000;
  auto config = load_config(options.config);
  if (!config) return failure(config);
  auto scenario = options.files.empty() ? sample_scenario() : load_scenario(options.files, *config);
  if (!scenario) return failure(scenario);
  if (options.files.empty() && options.groups) {
    scenario->nodes = racked_nodes();
    config->labels.topology_levels = racked_levels();
  }
  const int64_t gpus = total_gpus(scenario->nodes, config->placement);
  if (gpus == 0) return fail("found no node with a GPU; give a node list with -f too");
  if (gpus > kMostGpus)
    return fail("the nodes have {} GPUs, and at most {} can be simulated", gpus, kMostGpus);

  const auto figures = (options.groups ? simulate_groups : simulate_pods)(*scenario, *config, options);
  if (!figures) return failure(figures);
  const size_t nodes = scenario->nodes.size();
  return publish(
      *figures, options.policies,
      {Json::Object{{"nodes", nodes}, {"gpus", gpus}, {"firstSeed", options.seed}, {"seeds", options.seeds}},
       fmt::format("{} nodes, {} GPUs, {} seeds", nodes, gpus, options.seeds)},
      options);
}

}  // namespace rayberth
