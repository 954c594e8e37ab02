#pragma once

#include <set>

#include "tests/cluster/scheduler_fixture.h"

namespace rayberth {

inline constexpr const char* kConfig = "{topology: {levels: [block, rack]}, groups: {coolDownSeconds: 1}}";
inline constexpr const char* kOneRack = "required-topology=rack";

// A SchedulerFixture with RayClusters and one node that has no GPU.
class RackFixture : public SchedulerFixture {
 protected:
  void SetUp() override {
    install_ray_cluster_crd(plane());
    plane().create(gpu_node("cpu", 0));
  }
  void TearDown() override {
    if (webhook_) unregister_webhook(plane());
    webhook_.reset();
    SchedulerFixture::TearDown();
    plane().remove("/apis/ray.io/v1/namespaces/default/rayclusters");
  }

  void start_webhook(std::string_view config = kConfig) {
    Strings arguments = webhook_arguments(plane());
    arguments.insert(arguments.end(), {"--config", dir_.write("webhook.yaml", config)});
    webhook_.emplace("webhook", std::move(arguments)).start();
    register_webhook(plane(), *webhook_);
  }
  void start_both(std::string_view config = kConfig, const std::string& kubeconfig = "") {
    start(config, kubeconfig);
    start_webhook(config);
  }

  // Nodes of 8 GPUs, named `r0-0`, `r0-1` and so on after their racks.
  static void add_racks(int racks, int nodes_each) {
    std::vector<Json> nodes;
    for (int i = 0; i < racks * nodes_each; ++i) {
      nodes.push_back(gpu_node(fmt::format("r{}-{}", i / nodes_each, i % nodes_each), 8,
                               fmt::format("block=b,rack=r{}", i / nodes_each)));
    }
    plane().create_all(nodes);
  }

  static Json add_cluster(const std::string& name, std::string_view group, std::string_view spec = "{}") {
    Json cluster = create_ray_cluster(plane(), name, group, spec);
    plane().create(head_of(cluster, ""));
    return cluster;
  }

  // Named `CLUSTER-w0`, `CLUSTER-w1` and so on.
  static Json worker(const Json& cluster, int index, const std::string& rules = kOneRack,
                     std::string_view extra = "{}", int gpus = 8) {
    const int64_t hosts = cluster["spec"]["workerGroupSpecs"].at(0)["numOfHosts"].integer(1);
    const std::string name = fmt::format("{}-w{}", cluster["metadata"]["name"].str(), index);
    return owned_by(cluster, gpu_pod(name, gpus, rules, extra), fmt::format("replica-{}", index / hosts));
  }
  static void add_workers(const Json& cluster, int first, int end, const std::string& rules = kOneRack) {
    for (int i = first; i < end; ++i) plane().create(worker(cluster, i, rules));
  }

  static std::set<std::string> racks_of(const std::string& prefix) {
    std::set<std::string> racks;
    for (const auto& [pod, node] : bound_pods(plane(), prefix)) racks.insert(split(node, '-')[0]);
    return racks;
  }
  static bool stays_unbound(const std::string& prefix) {
    return consistently([&] { return bound_pods(plane(), prefix).empty(); });
  }
  bool holds_nothing() {
    return comes_to_be("rayberth_reservations", 0) && eventually([] {
             return std::ranges::all_of(plane().pods(), [](const Json& pod) {
               return !pod["spec"]["nodeName"].is_null() || pod["status"]["nominatedNodeName"].is_null();
             });
           });
  }

  // Creates what whole_cluster() describes, and returns the pods that KubeRay would go on to create.
  static std::vector<Json> submit(const Json& cluster) {
    return pods_of(plane().create(merged(cluster, yaml("metadata: {uid: null}"))));
  }
  static void launch(const Json& cluster) {
    for (const Json& pod : submit(cluster)) plane().create(pod);
  }
  static void finish(const std::string& cluster) {
    plane().remove("/api/v1/namespaces/default/pods?labelSelector=ray.io/cluster%3D" + cluster);
  }
  static Strings gated_pods() {
    Strings names;
    for (const Json& pod : plane().pods()) {
      if (has(decode_pod(pod).gates, kGate)) names.push_back(pod["metadata"]["name"].str());
    }
    return names;
  }

  // The pods that are terminating.
  static Strings victims() {
    Strings names;
    for (const Json& pod : plane().pods()) {
      if (!pod["metadata"]["deletionTimestamp"].is_null()) names.push_back(pod["metadata"]["name"].str());
    }
    return names;
  }
  static Strings final_victims(size_t count) {
    eventually([&] { return victims().size() >= count; });
    consistently([&] { return victims().size() == count; });
    return victims();
  }

  std::optional<Server> webhook_;
};

}  // namespace rayberth
