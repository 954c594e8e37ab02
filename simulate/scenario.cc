#include "simulate/scenario.h"

namespace rayberth {

Node make_node(std::string name, int64_t cpu_milli, int64_t memory_mib, int64_t gpus,
               const std::string& model) {
  Node node{.name = std::move(name),
            .allocatable = {{"cpu", cpu_milli}, {"memory", (memory_mib << 20) * 1000}, {"pods", 110'000}}};
  if (gpus > 0) node.allocatable.emplace(kNvidiaGpu, gpus * 1000);
  if (!model.empty()) node.labels.emplace("nvidia.com/gpu.product", model);
  return node;
}

PodNeeds make_pod(int64_t cpu_milli, int64_t memory_mib, int64_t gpus, Strings models) {
  PodNeeds pod;
  pod.request = {.cpu = cpu_milli, .memory = memory_mib << 20, .pods = 1};
  if (gpus > 0) pod.request.others.push_back({kNvidiaGpu, gpus});
  pod.eligibility.rules.gpu_models = std::move(models);
  return pod;
}

Workload make_workload() {
  Workload workload;
  workload.sets.emplace(kLeaderSet, kOneLeader);
  return workload;
}

int64_t total_gpus(const std::vector<Node>& nodes, const PlacementSettings& settings) {
  int64_t total = 0;
  for (const Node& node : nodes) total += gpus_in(amounts_of(node.allocatable), settings);
  return total;
}

}  // namespace rayberth
