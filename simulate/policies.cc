#include "simulate/policies.h"

#include <cmath>
#include <random>

#include "placement/scheduler.h"
#include "simulate/scenario.h"

namespace rayberth {
namespace {

// The nodes that each kind of pod may use, which never change during a simulation.
class Offers {
 public:
  const Nodes& for_pod(const PodNeeds& pod, const Cluster& cluster) {
    const auto known = std::ranges::find(offers_, pod.eligibility, &Offer::first);
    if (known != offers_.end()) return known->second;
    Nodes& nodes = offers_.emplace_back(pod.eligibility, Nodes()).second;
    std::ranges::copy_if(cluster.nodes(), std::back_inserter(nodes),
                         [&](const NodeState* node) { return is_eligible(pod.eligibility, *node); });
    return nodes;
  }

 private:
  using Offer = std::pair<Eligibility, Nodes>;
  std::vector<Offer> offers_;
};

// The Scheduler that the extender runs, driven as kube-scheduler and the API server would drive it.
class SchedulerPolicy final : public Policy {
 public:
  SchedulerPolicy(const std::vector<Node>& nodes, Config config, size_t sample)
      : scheduler_(deciding(std::move(config))), sample_(sample) {
    for (const Node& node : nodes) scheduler_.apply(NodeSeen{node}, kNow);
    // Every group belongs to one RayCluster, whose head is bound elsewhere.
    PodNeeds head = make_pod(0, 0, 0);
    head.uid = "head";
    head.node_name = "elsewhere";
    head.workload_id = kCluster;
    head.is_leader = true;
    scheduler_.apply(PodSeen{head}, kNow);
  }

  Nodes place(std::vector<PodNeeds> pods) override {
    if (pods.front().group.gang) create_group(pods);
    Nodes placed;
    for (PodNeeds& pod : pods) {
      const FilterAnswer decision = filter(pod);
      if (decision.nodes.empty()) break;
      placed.push_back(decision.nodes.front());
      scheduler_.apply(BindCall{++last_ticket_, pod.ref(), placed.back()->node.name}, kNow);
    }
    const bool whole = placed.size() == pods.size();
    if (whole) accept_bindings();
    for (size_t i = 0; i < pods.size(); ++i) {
      if (whole) pods[i].node_name = placed[i]->node.name;
      scheduler_.apply(whole ? Fact(PodSeen{std::move(pods[i])}) : Gone{Kind::kPod, pods[i].uid}, kNow);
    }
    scheduler_.run(kNow);
    return whole ? placed : Nodes();
  }

  void remove(const std::string& uid) override { scheduler_.apply(Gone{Kind::kPod, uid}, kNow); }
  int64_t redirected() const override { return redirected_; }

 private:
  static constexpr Time kNow{};
  static constexpr const char* kCluster = "simulated";

  FilterAnswer filter(PodNeeds& pod) {
    const Snapshot& view = scheduler_.view();
    // kube-scheduler would offer no node, and from an offer the engine would learn that nodes have it.
    const auto is_nowhere = [&](const Amounts::Other& asked) {
      return std::ranges::none_of(
          view.cluster.nodes(), [&](const NodeState* node) { return node->allocatable.of(asked.name) > 0; });
    };
    if (std::ranges::any_of(pod.request.others, is_nowhere)) return {};
    const Nodes& allowed = offers_.for_pod(pod, view.cluster);
    if (sample_ == 0) return scheduler_.apply(FilterCall{pod, allowed}, kNow);
    pod.scheduler_name = view.cluster.settings().sampled_scheduler_name();
    FilterAnswer answer = scheduler_.apply(FilterCall{pod, sample_of(allowed, pod)}, kNow);
    if (answer.reason.refusal != Refusal::kBetterNode) return answer;
    ++redirected_;
    return scheduler_.apply(FilterCall{pod, {view.cluster.assumed(pod.uid)->node}}, kNow);
  }

  void accept_bindings() {
    for (Effects effects; !(effects = scheduler_.run(kNow)).empty();) {
      for (const Effect& effect : effects) {
        if (const auto* bind = std::get_if<Bind>(&effect))
          scheduler_.apply(BindResult{bind->call, bind->dry_run, BindResult::Outcome::kAccepted}, kNow);
      }
    }
  }

  static Config deciding(Config config) {
    config.placement.mode = PlacementSettings::Mode::kDecide;
    return config;
  }

  // Each search goes on from where the last one stopped.
  Nodes sample_of(const Nodes& allowed, const PodNeeds& pod) {
    Nodes found;
    for (size_t tried = 0; tried < allowed.size() && found.size() < sample_; ++tried) {
      const NodeState* node = allowed[searched_++ % allowed.size()];
      if (fits(pod.request, node->free)) found.push_back(node);
    }
    return found;
  }

  void create_group(std::vector<PodNeeds>& pods) {
    const std::string name = pods.front().uid;
    const int64_t size = std::ssize(pods);
    Workload owner = make_workload();
    owner.sets[name].size = {size, size, size, 1};
    scheduler_.apply(WorkloadSeen{kCluster, std::move(owner)}, kNow);
    for (PodNeeds& pod : pods) {
      pod.workload_id = kCluster;
      pod.group_name = name;
      scheduler_.apply(PodSeen{pod}, kNow);
    }
  }

  Scheduler scheduler_;
  uint64_t last_ticket_ = 0;
  size_t sample_;
  size_t searched_ = 0;
  int64_t redirected_ = 0;
  Offers offers_;
};

// The share of each resource that a node would have in use with the pod on it.
struct Usage {
  double cpu = 0;
  double memory = 0;
  double gpus = 0;
  double cores_left = 0;
  double gpus_left = 0;
};

Usage usage_with(const Amounts& request, const NodeState& node) {
  const auto share = [](int64_t left, int64_t total) {
    return total <= 0 ? 0 : 1 - (static_cast<double>(left) / static_cast<double>(total));
  };
  int64_t gpus = 0;
  int64_t gpus_left = 0;
  for (const auto& [name, amount] : node.gpus) {
    gpus += amount;
    gpus_left += node.free.of(name) - request.of(name);
  }
  const int64_t cpu_left = node.free.cpu - request.cpu;
  return {share(cpu_left, node.allocatable.cpu),
          share(node.free.memory - request.memory, node.allocatable.memory),
          request.others.empty() ? -1 : share(gpus_left, gpus), static_cast<double>(cpu_left) / 1000,
          static_cast<double>(gpus_left)};
}

// Higher is better. kube-scheduler's scores are whole numbers up to 100.
double score(PolicyName name, const Usage& usage) {
  if (name == PolicyName::kBestFit) return -((usage.cores_left / 128) + (usage.gpus_left / 8));
  if (name == PolicyName::kDefault) {
    // LeastAllocated and BalancedAllocation, which see only CPU and memory.
    return std::floor(100 - (50 * (usage.cpu + usage.memory))) +
           std::floor(100 - (50 * std::abs(usage.cpu - usage.memory)));
  }
  // CPU, memory and GPUs weigh 1:1:3; an extended resource counts only for a pod that asks for it.
  return std::floor(usage.gpus < 0 ? 50 * (usage.cpu + usage.memory)
                                   : 20 * (usage.cpu + usage.memory + (3 * usage.gpus)));
}

// A model of kube-scheduler: one pod at a time, over every node, with ties broken at random.
class StockPolicy final : public Policy {
 public:
  StockPolicy(PolicyName name, const std::vector<Node>& nodes, const Config& config, uint64_t seed)
      : name_(name), cluster_(config), random_(seed) {
    for (const Node& node : nodes) cluster_.put_node(node, {});
  }

  Nodes place(std::vector<PodNeeds> pods) override {
    Nodes placed;
    for (PodNeeds& pod : pods) {
      const NodeState* node = best_for(pod);
      if (node == nullptr) {
        for (const PodNeeds& undone : pods) remove(undone.uid);
        return {};
      }
      pod.node_name = node->node.name;
      cluster_.put_pod(pod);
      placed.push_back(node);
    }
    return placed;
  }

  void remove(const std::string& uid) override { cluster_.erase(Kind::kPod, uid); }

 private:
  const NodeState* best_for(const PodNeeds& pod) {
    best_.clear();
    double highest = 0;
    for (const NodeState* node : offers_.for_pod(pod, cluster_)) {
      if (!fits(pod.request, node->free)) continue;
      const double points = score(name_, usage_with(pod.request, *node));
      if (best_.empty() || points > highest) {
        best_.clear();
        highest = points;
      }
      if (points == highest) best_.push_back(node);
    }
    return best_.empty() ? nullptr : best_[random_() % best_.size()];
  }

  PolicyName name_;
  Cluster cluster_;
  Offers offers_;
  std::mt19937_64 random_;
  Nodes best_;
};

}  // namespace

std::unique_ptr<Policy> make_policy(PolicyChoice choice, const std::vector<Node>& nodes, const Config& config,
                                    uint64_t seed) {
  if (choice.name == PolicyName::kRayberth)
    return std::make_unique<SchedulerPolicy>(nodes, config, choice.sample);
  return std::make_unique<StockPolicy>(choice.name, nodes, config, seed);
}

}  // namespace rayberth
