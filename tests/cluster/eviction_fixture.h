#pragma once

#include "kube/api/timestamp.h"
#include "tests/cluster/rack_fixture.h"
#include "tests/support/stand_ins.h"

namespace rayberth {

inline constexpr const char* kHigh = "spec: {priorityClassName: high}";

// A RackFixture with PriorityClasses and RayJobs. No kubelet runs, so a victim stays until it is removed.
class EvictionFixture : public RackFixture {
 protected:
  void SetUp() override {
    RackFixture::SetUp();
    for (const char* rest : {"metadata: {name: high}, value: 1000", "metadata: {name: middle}, value: 500",
                             "metadata: {name: polite}, value: 1000, preemptionPolicy: Never"}) {
      plane().try_create(
          yaml(fmt::format("{{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, {}}}", rest)));
    }
    if (plane().send("GET", kRayJobs).status == 200) return;
    plane().kubectl({"apply", "-f", source_path("manifests/examples/rayjob-rayservice-crds.yaml")});
    ASSERT_TRUE(eventually([] { return plane().send("GET", kRayJobs).status == 200; }));
  }
  void TearDown() override {
    RackFixture::TearDown();
    plane().remove(kRayJobs);
  }

  // A pod of 8 GPUs that is named `on-NODE`.
  static void occupy(const std::string& node, std::string_view extra = "{}", const std::string& rules = "") {
    plane().create(
        merged(gpu_pod("on-" + node, 8, rules, fmt::format("spec: {{nodeName: {}}}", node)), yaml(extra)));
  }
  // `owner` is merged into its RayCluster.
  static Json add_owned_cluster(const std::string& name, int size, const Json& owner) {
    const Json unowned =
        merged(ray_cluster(name, fmt::format("replicas: {}", size)), yaml("metadata: {uid: null}"));
    Json cluster = plane().create(merged(unowned, owner));
    plane().create(head_of(cluster, "cpu"));
    return cluster;
  }
  static void add_gang(const std::string& name, int size, std::string_view extra = kHigh,
                       const Json& owner = Json::Object()) {
    const Json cluster = add_owned_cluster(name, size, owner);
    for (int i = 0; i < size; ++i) plane().create(worker(cluster, i, kOneRack, extra));
  }
  // One of a single worker, which runs on the node.
  static Json add_running_gang(const std::string& name, const std::string& node,
                               const Json& owner = Json::Object(), std::string_view extra = "{}") {
    Json cluster = add_owned_cluster(name, 1, owner);
    plane().create(
        merged(worker(cluster, 0, kOneRack, extra), yaml(fmt::format("spec: {{nodeName: {}}}", node))));
    return cluster;
  }
  // Creates a RayJob or RayService, and returns what KubeRay gives its RayCluster.
  static Json add_owner(const std::string& kind, const std::string& name, std::string_view extra = "{}") {
    const Json owner = plane().create(
        merged(yaml(fmt::format("{{apiVersion: ray.io/v1, kind: {}, metadata: {{name: {}}}}}", kind, name)),
               yaml(extra)));
    Json part =
        yaml(fmt::format("metadata: {{ownerReferences: [{{apiVersion: ray.io/v1, kind: {}, name: {}, uid: "
                         "{}, controller: true}}]}}",
                         kind, name, owner["metadata"]["uid"].str()));
    for (const char* key : {"annotations", "labels"})
      part.edit("metadata").edit(key) = owner["metadata"][key].string_map();
    return part;
  }

  static void let_them_go() {
    for (const std::string& name : victims()) plane().remove_pod(name);
  }
  // Once kube-scheduler has tried the pod, after which an eviction would follow at once.
  static bool evicts_nobody(const std::string& pod) {
    return comes_to_wait(pod, "nodes are available") && consistently([] { return victims().empty(); });
  }
  static Strings closed_nodes() {
    Strings names;
    const Json nodes = plane().get("/api/v1/nodes");
    for (const Json& node : nodes["items"].items()) {
      if (to_json(node["spec"]["taints"]).contains("rayberth.io/"))
        names.push_back(node["metadata"]["name"].str());
    }
    return names;
  }
  static bool comes_to_open() {
    return eventually([] { return closed_nodes().empty(); });
  }
};

}  // namespace rayberth
