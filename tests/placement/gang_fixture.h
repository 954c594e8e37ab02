#pragma once

#include "tests/placement/placement_fixture.h"

namespace rayberth {

using Pods = std::vector<Json>;

inline constexpr const char* kOneRack = "required-topology=rack";

// block  b1                      b2
// rack   r1       r2             r1
// nodes  a1 a2    b1 b2 b3 b4    c1 c2 c3      8 GPUs each
class GangFixture : public PlacementFixture {
 protected:
  void SetUp() override {
    for (const char* name : {"a1", "a2"}) add_node(name, 8, "block=b1,rack=r1");
    for (const char* name : {"b1", "b2", "b3", "b4"}) add_node(name, 8, "block=b1,rack=r2");
    for (const char* name : {"c1", "c2", "c3"}) add_node(name, 8, "block=b2,rack=r1");
  }

  // Creates a RayCluster with a bound head, and `count` workers named NAME0, NAME1 and so on.
  Pods group(const std::string& name, int count, const std::string& rules, const std::string& size = "",
             std::string_view spec = "{}", std::string_view extra = "{}", int gpus = 8) {
    const Json owner = ray_cluster(name, size.empty() ? fmt::format("replicas: {}", count) : size, spec);
    put(owner);
    put(head_of(owner, "elsewhere"));
    const int64_t hosts = owner["spec"]["workerGroupSpecs"].at(0)["numOfHosts"].integer(1);
    Pods pods;
    for (int i = 0; i < count; ++i)
      put(pods.emplace_back(
          owned_by(owner, gpu_pod(name + std::to_string(i), gpus, rules, extra), std::to_string(i / hosts))));
    return pods;
  }

  static const std::string& name(const Json& pod) { return pod["metadata"]["name"].str(); }

  // Takes the pods through filter and the barrier, and returns their nodes.
  std::string place(const Pods& pods) {
    Strings nodes;
    for (const Json& pod : pods) {
      nodes.push_back(answer(pod));
      EXPECT_EQ(bind(name(pod), nodes.back()), nodes.size() < pods.size() ? Step::kWait : Step::kBind)
          << nodes.back();
    }
    for (size_t i = 0; i < pods.size(); ++i) put_on(nodes[i], pods[i]);
    return join(nodes, " ");
  }

  // The nodes that are promised to the pods, once the Scheduler has run.
  std::string plan_of(const Pods& pods) {
    pass(0);
    Strings nodes;
    for (const Json& pod : pods) nodes.push_back(promised(name(pod)));
    return join(nodes, " ");
  }

  void fill(const std::string& nodes) {
    for (const std::string& node : split(nodes, ' ')) put_on(node, gpu_pod(node, 8));
  }
  void expect_nothing_held() { EXPECT_THAT(view().cluster.assumed_pods(), IsEmpty()); }
};

}  // namespace rayberth
