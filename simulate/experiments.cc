#include "simulate/experiments.h"

#include <cmath>
#include <numeric>
#include <random>

#include "placement/plan/topology.h"

namespace rayberth {
namespace {

// The standard distributions differ between libraries; these give the same run everywhere.
class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}

  size_t below(size_t count) { return random_() % count; }
  double exponential() { return -std::log(std::ldexp(static_cast<double>((random_() >> 11) + 1), -53)); }

 private:
  std::mt19937_64 random_;
};

// A policy, with the pods that come and go in it.
class Run {
 public:
  Run(PolicyChoice policy, const std::vector<Node>& nodes, const Config& config, uint64_t seed)
      : policy_(make_policy(policy, nodes, config, seed)) {}

  Nodes arrive(const PodNeeds& shape, size_t count, double now, double lifetime) {
    for (; !departures_.empty() && departures_.begin()->first <= now;
         departures_.erase(departures_.begin())) {
      policy_->remove(departures_.begin()->second);
    }
    std::vector<PodNeeds> pods(count, shape);
    Strings uids;
    for (PodNeeds& pod : pods) pod.name = pod.uid = uids.emplace_back(std::to_string(++arrivals_));
    Nodes nodes = policy_->place(std::move(pods));
    for (size_t i = 0; i < nodes.size(); ++i) departures_.emplace(now + lifetime, uids[i]);
    return nodes;
  }

  Share redirected() const {
    return {static_cast<double>(policy_->redirected()), static_cast<double>(arrivals_)};
  }

 private:
  std::unique_ptr<Policy> policy_;
  std::multimap<double, std::string> departures_;
  uint64_t arrivals_ = 0;
};

// The GPU resource that the nodes have most of, and how many that is. They must have some.
Amounts::Other commonest_gpu(const std::vector<Node>& nodes, const PlacementSettings& settings) {
  Amounts all;
  for (const Node& node : nodes) all.add(amounts_of(node.allocatable));
  return std::ranges::max(all.others, {}, [&](const Amounts::Other& one) {
    return matches_any(settings.gpu_resources, one.name) ? one.amount : 0;
  });
}

}  // namespace

void Share::count(int64_t amount, bool miss) {
  add({miss ? static_cast<double>(amount) : 0, static_cast<double>(amount)});
}

void Share::add(const Share& other) {
  missed += other.missed;
  asked += other.asked;
}

std::optional<double> Share::percent() const {
  return asked > 0 ? std::optional(100 * missed / asked) : std::nullopt;
}

void Outcomes::add(const Outcomes& other) {
  for (const auto share : {&Outcomes::unallocated, &Outcomes::gpu_demand, &Outcomes::large_pods,
                           &Outcomes::cpu_pods, &Outcomes::split_groups, &Outcomes::redirected}) {
    (this->*share).add(other.*share);
  }
}

std::vector<const PodNeeds*> draw_fill(const Scenario& scenario, const Config& config, uint64_t seed) {
  Dice dice(seed);
  std::vector<const PodNeeds*> pods;
  for (int64_t left = total_gpus(scenario.nodes, config.placement); left > 0;
       left -= gpus_in(pods.back()->request, config.placement)) {
    pods.push_back(&scenario.pods[dice.below(scenario.pods.size())]);
  }
  return pods;
}

Outcomes run_fill(PolicyChoice policy, const Scenario& scenario, const Config& config, uint64_t seed) {
  Run run(policy, scenario.nodes, config, seed);
  Outcomes outcomes;
  outcomes.unallocated.count(total_gpus(scenario.nodes, config.placement), true);
  for (const PodNeeds* pod : draw_fill(scenario, config, seed)) {
    const int64_t gpus = gpus_in(pod->request, config.placement);
    const bool refused = run.arrive(*pod, 1, 0, 1).empty();
    if (!refused) outcomes.unallocated.missed -= static_cast<double>(gpus);
    if (gpus == 0) outcomes.cpu_pods.count(1, refused);
  }
  outcomes.redirected = run.redirected();
  return outcomes;
}

Outcomes run_churn(PolicyChoice policy, const Scenario& scenario, const Config& config, uint64_t seed) {
  std::vector<int64_t> gpus;
  for (const PodNeeds& pod : scenario.pods) gpus.push_back(gpus_in(pod.request, config.placement));
  const double mean_gpus = std::accumulate(gpus.begin(), gpus.end(), 0.0) / static_cast<double>(gpus.size());
  const double rate = 0.9 * static_cast<double>(total_gpus(scenario.nodes, config.placement)) / mean_gpus;
  Run run(policy, scenario.nodes, config, seed);
  Dice dice(seed);
  Outcomes outcomes;
  for (double now = 0; (now += dice.exponential() / rate) < 8;) {
    const size_t row = dice.below(gpus.size());
    const bool refused = run.arrive(scenario.pods[row], 1, now, dice.exponential()).empty();
    if (now < 4) continue;
    outcomes.gpu_demand.count(gpus[row], refused);
    if (gpus[row] >= 8) outcomes.large_pods.count(1, refused);
    if (gpus[row] == 0) outcomes.cpu_pods.count(1, refused);
  }
  return outcomes;
}

Outcomes run_groups(PolicyChoice policy, const std::vector<Node>& nodes, const std::string& rack_key,
                    const std::vector<int64_t>& sizes, const Config& config, uint64_t seed) {
  constexpr size_t kSmallest = 2;
  constexpr size_t kLargest = 16;
  const double mean_size =
      std::accumulate(sizes.begin(), sizes.end(), 0.0) / static_cast<double>(sizes.size());
  const auto [resource, capacity] = commonest_gpu(nodes, config.placement);
  const double rate = 0.85 * static_cast<double>(capacity) / (mean_size * (kSmallest + kLargest) / 2);
  const Level rack = level_of(rack_key, config.labels.topology_levels);
  Run run(policy, nodes, config, seed);
  Dice dice(seed);
  Outcomes outcomes;
  for (double now = 0; (now += dice.exponential() / rate) < 55;) {
    const size_t count = kSmallest + dice.below(kLargest - kSmallest + 1);
    const int64_t gpus = sizes[dice.below(sizes.size())];
    PodNeeds shape = make_pod(gpus * 1000, gpus * 1024, 0);
    shape.request.others = {{resource, gpus}};
    shape.eligibility.tolerations = {{.op = Toleration::Operator::kExists}};
    shape.group = {.preferred_topology = rack_key, .gang = true};
    const Nodes placed = run.arrive(shape, count, now, dice.exponential());
    if (now < 5) continue;
    outcomes.gpu_demand.count(gpus * static_cast<int64_t>(count), placed.empty());
    if (placed.empty()) continue;
    const std::string first = domain_of(*placed.front(), rack);
    outcomes.split_groups.count(1, first.empty() || std::ranges::any_of(placed, [&](const NodeState* node) {
                                     return domain_of(*node, rack) != first;
                                   }));
  }
  return outcomes;
}

}  // namespace rayberth
