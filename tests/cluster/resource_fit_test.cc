// The engine's resource arithmetic against the real kube-scheduler's, on seeded random pods.

#include <random>

#include "placement/plan/rules.h"
#include "placement/workload/framework.h"
#include "tests/support/cluster_fixture.h"
#include "tests/support/scheduling.h"

namespace rayberth {
namespace {

// Amounts are few and small, so that many pods fit exactly or miss by the least that is possible.
class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  bool chance(int one_in) { return random_() % one_in == 0; }
  std::string one_of(const Strings& choices) { return choices[random_() % choices.size()]; }

  Json node(const std::string& name) {
    return node_object(
        name, {{"name", name}},
        fmt::format("{{cpu: '{}', memory: '{}', pods: '{}', ephemeral-storage: '{}', example.com/gpu: '{}'}}",
                    one_of({"3", "4", "4001m", "6"}), one_of({"4Gi", "5Gi", "4294967297", "6Gi"}),
                    one_of({"1", "2", "9", "9", "9"}), one_of({"2G", "4G"}), one_of({"0", "2", "4", "4"})));
  }

  Json pod(const std::string& name) {
    Json pod = yaml(fmt::format("{{apiVersion: v1, kind: Pod, metadata: {{name: {}}}}}", name));
    Json& spec = pod.edit("spec");
    for (int i = 0; i == 0 || (i < 2 && chance(3)); ++i)
      spec.edit("containers").edit_items().push_back(container(fmt::format("c{}", i)));
    for (int i = 0; i < 3 && chance(2); ++i) {
      Json& init = spec.edit("initContainers").edit_items().emplace_back(container(fmt::format("i{}", i)));
      if (chance(2)) init.edit("restartPolicy") = "Always";
    }
    if (chance(5)) spec.edit("runtimeClassName") = "heavy";
    if (chance(8)) spec.edit("resources") = yaml("requests: {cpu: 3}");
    return pod;
  }

  Json resized_status() {
    Json status = yaml("containerStatuses: [{name: c0}]");
    Json& container = status.edit("containerStatuses").edit_items()[0];
    container.edit("resources").edit("requests") = amounts();
    container.edit("allocatedResources") = amounts();
    if (chance(2))
      status.edit("conditions") = yaml("[{type: PodResizePending, status: 'True', reason: Infeasible}]");
    return Json::Object{{"status", status}};
  }

 private:
  Json amounts() {
    Json list = Json::Object();
    if (!chance(4)) list.edit("cpu") = one_of({"1", "1", "500m", "1001m", "0.9995", "0"});
    if (!chance(4)) list.edit("memory") = one_of({"1Gi", "1Gi", "0.5Gi", "1073741824500m", "1e9"});
    if (chance(5)) list.edit("ephemeral-storage") = one_of({"1G", "1Gi"});
    return list;
  }

  Json container(const std::string& name) {
    Json resources = Json::Object{{chance(3) ? "limits" : "requests", amounts()}};
    if (chance(4)) resources.edit("limits").edit("example.com/gpu") = one_of({"1", "2"});
    return Json::Object{{"name", name}, {"image", "none"}, {"resources", resources}};
  }

  std::mt19937_64 random_;
};

using ResourceFitTest = ClusterFixture;

// A pod-level request below its containers' is invalid, so some pods are drawn again.
void create_valid(ControlPlane& plane, Generator& generator, const std::string& name,
                  const std::string& spec) {
  for (int attempt = 0; attempt < 50; ++attempt) {
    if (plane.try_create(merged(generator.pod(name), yaml("spec: " + spec))).status == 201) return;
  }
  throw std::runtime_error("cannot create " + name);
}

TEST_F(ResourceFitTest, TheEngineAgreesWithKubeScheduler) {
  constexpr int kCases = 500;
  plane().create(
      yaml("{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: heavy}, handler: h, "
           "overhead: {podFixed: {cpu: 500m, memory: 512Mi}}}"));
  // Before 1.33 no kubelet reports a resize, and kube-scheduler reads none.
  const bool has_resizes = std::stoi(plane().get("/version")["minor"].str()) >= 33;
  Generator generator(1);
  for (int i = 0; i < kCases; ++i) {
    const std::string node = fmt::format("n{}", i);
    const std::string resident = ControlPlane::pod_url("on-" + node);
    plane().create(generator.node(node));
    create_valid(plane(), generator, "on-" + node, fmt::format("{{nodeName: {}}}", node));
    if (has_resizes && generator.chance(3)) plane().patch(resident + "/status", generator.resized_status());
    if (generator.chance(10)) plane().patch(resident + "/status", yaml("status: {phase: Succeeded}"));
    if (generator.chance(10)) plane().send("DELETE", resident);  // With no kubelet, it stays terminating.
    create_valid(plane(), generator, "for-" + node, fmt::format("{{nodeSelector: {{name: {}}}}}", node));
  }
  const Config config;
  Cluster cluster(config);
  const Json nodes = plane().get("/api/v1/nodes");
  for (const Json& node : nodes["items"].items()) cluster.put_node(decode_node(node), {});
  for (const Json& pod : plane().pods()) {
    PodNeeds needs = decode_pod_needs(pod);
    if (!decode_pod(pod).finished) cluster.put_pod(needs);
  }

  const auto scheduler = plane().start_scheduler();
  const auto is_decided = [](const Json& pod) {
    return !pod["spec"]["nodeName"].is_null() || !scheduling_message(pod).empty();
  };
  ASSERT_TRUE(eventually([&] { return std::ranges::all_of(plane().pods(), is_decided); }));
  int bound = 0;
  for (const Json& pod : plane().pods()) {
    if (!pod["metadata"]["name"].str().starts_with("for-")) continue;
    const PodNeeds needs = decode_pod_needs(pod);
    const NodeState& node = *cluster.node(pod["spec"]["nodeSelector"]["name"].str());
    EXPECT_EQ(check_node(needs, node) == Refusal::kNone, !needs.node_name.empty())
        << to_json(pod["spec"]) << "\n"
        << scheduling_message(pod);
    bound += needs.node_name.empty() ? 0 : 1;
  }
  EXPECT_THAT(bound, AllOf(testing::Gt(kCases / 4), testing::Lt(kCases * 3 / 4)));
}

}  // namespace
}  // namespace rayberth
