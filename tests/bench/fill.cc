// One fill of gpuspec10 through the real kube-scheduler, as it comes and with the extender, with the same
// pods. The GPUs are a device plugin's, or else DRA devices that pods claim.

#include "simulate/experiments.h"
#include "tests/bench/trace.h"
#include "tests/support/device_objects.h"

namespace rayberth {
namespace {

// Pods are decided a batch at a time, so that the engine does not see far ahead.
constexpr size_t kBatch = 100;

// The node without its GPUs, and the slice that has them.
std::vector<Json> with_devices(Node node) {
  const auto gpus = static_cast<int>(whole_units(node.allocatable.at(kNvidiaGpu)));
  node.allocatable.erase(kNvidiaGpu);
  return {node_for(node), device_slice(node.name, gpus, value_of(node.labels, "nvidia.com/gpu.product"))};
}

// Waits until each pod of a batch is bound or refused, drops the refused ones, and counts the GPUs bound.
int64_t settle(ControlPlane& plane, const std::vector<const PodNeeds*>& pods, size_t batch, size_t size) {
  const std::string path = fmt::format(
      "/api/v1/namespaces/default/pods?resourceVersion=0&labelSelector=ray.io/cluster%3Db{}", batch);
  const auto is_bound = [](const Json& pod) { return !pod["spec"]["nodeName"].is_null(); };
  Json list;
  const auto decided = [&] {
    list = plane.get(path);
    return list["items"].items().size() == size &&
           std::ranges::all_of(list["items"].items(), [&](const Json& pod) {
             return is_bound(pod) || !scheduling_message(pod).empty();
           });
  };
  if (!eventually(decided, std::chrono::seconds(300))) throw std::runtime_error("the scheduler has stalled");
  int64_t gpus = 0;
  for (const Json& pod : list["items"].items()) {
    if (is_bound(pod)) {
      gpus += pods.at(std::stoul(pod["metadata"]["name"].str().substr(1)))->request.of(kNvidiaGpu);
    } else {
      plane.remove(ControlPlane::pod_url(pod["metadata"]["name"].str()));
    }
  }
  return gpus;
}

double unallocated_percent(const Scenario& scenario, bool ours, bool as_devices) {
  const Config config;
  ControlPlane plane;
  std::vector<Json> nodes;
  if (as_devices) nodes.push_back(device_class());
  for (const Node& node : scenario.nodes)
    std::ranges::move(as_devices ? with_devices(node) : std::vector(1, node_for(node)),
                      std::back_inserter(nodes));
  plane.create_all(nodes);
  Server extender("extender", {"--kubeconfig", plane.file("kubeconfig")});
  if (ours) extender.start();
  const auto scheduler = plane.start_scheduler(ours ? scheduler_config(extender.port()) : Json::Object());

  const std::vector<const PodNeeds*> pods = draw_fill(scenario, config, 1);
  int64_t bound = 0;
  for (size_t first = 0; first < pods.size(); first += kBatch) {
    std::vector<Json> batch;
    std::vector<Json> claims;
    for (size_t i = first; i < std::min(first + kBatch, pods.size()); ++i) {
      Json& pod = batch.emplace_back(pod_for(*pods[i], fmt::format("p{}", i), fmt::format("b{}", i / kBatch),
                                             ours ? "rayberth" : "default-scheduler"));
      const auto gpus = static_cast<int>(pods[i]->request.of(kNvidiaGpu));
      if (!as_devices || gpus == 0) continue;
      claims.push_back(device_claim(fmt::format("p{}", i), gpus));
      pod = claiming(pod, fmt::format("resourceClaimName: p{}", i));
    }
    plane.create_all(claims);
    plane.create_all(batch);
    bound += settle(plane, pods, first / kBatch, batch.size());
  }
  return 100 - (100 * static_cast<double>(bound) /
                static_cast<double>(total_gpus(scenario.nodes, config.placement)));
}

void compare_fills(bool as_devices) {
  const Scenario scenario = load_trace("gpuspec10");
  for (const bool ours : {true, false}) {
    fmt::print("  {}: {:.2f}% of the GPUs unallocated\n", ours ? "rayberth" : "the default scheduler",
               unallocated_percent(scenario, ours, as_devices));
  }
}

}  // namespace

void bench_fill() {
  compare_fills(false);
}

void bench_devices() {
  compare_fills(true);
}

}  // namespace rayberth
