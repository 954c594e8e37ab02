// The chart, installed and upgraded by Helm on the real API server.

#include <filesystem>

#include "tests/support/cluster_fixture.h"

namespace rayberth {
namespace {

constexpr const char* kRegistration =
    "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/zz-rayberth";

class InstallTest : public ClusterFixture {
 protected:
  void SetUp() override { plane().try_create(load(source_path("manifests/namespace.yaml"))); }
  void TearDown() override { plane().helm({"uninstall", "rayberth", "--no-hooks"}); }

  static Json pod_of(const std::string& component) {
    return plane().get("/apis/apps/v1/namespaces/rayberth/deployments/rayberth-" +
                       component)["spec"]["template"];
  }
  // A webhook's arguments, with the rights that the chart gives it.
  static Strings as_installed() {
    return webhook_arguments(plane(), plane().kubeconfig_of("rayberth-webhook"));
  }

  TempDir dir_;
  std::string chart_ = source_path("charts/rayberth");
};

TEST_F(InstallTest, AnUpgradeKeepsTheUsersValuesAndGetsTheNewDefaults) {
  std::filesystem::copy(chart_, dir_.path("old"), std::filesystem::copy_options::recursive);
  dir_.write("old/values.yaml",
             to_yaml(merged(load(chart_ + "/values.yaml"), yaml("scheduler: {sampledPercentage: 0}"))));
  ASSERT_THAT(plane().helm({"install", "rayberth", dir_.path("old"), "--set", "logLevel=warn"}),
              testing::FieldsAre(0, testing::_, ""));
  // As the replicas do, which must be no conflict for Helm.
  plane().patch(kRegistration, yaml("[{op: add, path: /webhooks/0/clientConfig/caBundle, value: cGVt}]"));
  ASSERT_THAT(plane().helm({"upgrade", "rayberth", chart_, "--reset-then-reuse-values"}),
              testing::FieldsAre(0, testing::_, ""));
  const std::string reused = plane().helm({"get", "manifest", "rayberth"}).out;
  ASSERT_EQ(plane().helm({"upgrade", "rayberth", chart_, "--reset-values", "--set", "logLevel=warn"}).status,
            0);
  EXPECT_EQ(plane().helm({"get", "manifest", "rayberth"}).out, reused);
  EXPECT_EQ(plane().get(kRegistration)["webhooks"].at(0)["clientConfig"]["caBundle"].str(), "cGVt");

  // The namespace enforces the restricted profile.
  for (const char* component : {"webhook", "scheduler"}) {
    const Json pod = plane().create(
        merged(pod_of(component),
               yaml("{apiVersion: v1, kind: Pod, metadata: {generateName: p-, namespace: rayberth}}")));
    EXPECT_EQ(pod["spec"]["priority"].integer(), 1'000'000'000);
    EXPECT_EQ(pod["spec"]["preemptionPolicy"].str(), "Never");
  }
}

TEST_F(InstallTest, TheApiServerAndKubeSchedulerTakeEveryPlatformValue) {
  const Exited installed =
      plane().helm({"install", "rayberth", chart_, "-f", source_path("tests/chart/platform-values.yaml")});
  ASSERT_EQ(installed.status, 0) << installed.err;
  const Json webhook = pod_of("webhook");
  EXPECT_TRUE(webhook["spec"]["hostNetwork"].boolean());
  EXPECT_EQ(webhook["spec"]["securityContext"]["runAsUser"].integer(), 1'000'680'000);
  const Exited hooks = plane().kubectl({"create", "--dry-run=server", "-f", "-"},
                                       plane().helm({"get", "hooks", "rayberth"}).out);
  EXPECT_THAT(hooks, testing::FieldsAre(0, AllOf(HasSubstr("pod/"), HasSubstr("job.batch/")), ""));

  // With this flag kube-scheduler reads the others, and stops.
  Strings command = pod_of("scheduler")["spec"]["containers"].at(0)["command"].strings();
  command[1] = "--kubeconfig=" + plane().file("kubeconfig");
  command.insert(command.end(), {"--secure-port=0", "--write-config-to=" + dir_.path("config")});
  EXPECT_THAT(run(command), testing::FieldsAre(0, testing::_, HasSubstr("DynamicResourceAllocation=true")));
}

TEST_F(InstallTest, ANamespaceThatIsNotSelectedIsLeftAlone) {
  ASSERT_EQ(plane()
                .helm({"install", "rayberth", chart_, "-f", source_path("tests/chart/platform-values.yaml")})
                .status,
            0);
  plane().create(node_object("a", {}));
  const StringMap namespaces = {{"chosen", "{ray: 'yes', tier: batch}"},
                                {"audit", "{ray: 'yes', tier: audit}"},
                                {"frozen", "{ray: 'yes', frozen: x}"},
                                {"plain", "{}"}};
  const auto worker_in = [](const std::string& name, std::string_view annotations) {
    return ray_worker(
        "w", fmt::format("{{metadata: {{namespace: {}, annotations: {}}}, spec: {{nodeName: a}}}}", name,
                         annotations));
  };
  for (const auto& [name, labels] : namespaces) {
    plane().create(yaml(fmt::format("{{apiVersion: v1, kind: Namespace, metadata: {{name: {}, labels: {}}}}}",
                                    name, labels)));
    // No webhook answers, so where the hooks apply a pod with a rule is refused.
    EXPECT_TRUE(eventually([&] {
      return plane().try_create(worker_in(name, "{rayberth.io/pack: 'true'}"), "?dryRun=All").status ==
             (name == "chosen" ? 500 : 201);
    })) << name;
    plane().create(worker_in(name, "{}"));
  }

  const Json variable = pod_of("webhook")["spec"]["containers"].at(0)["env"].at(0);
  Server webhook("webhook", as_installed());
  setenv(variable["name"].str().c_str(), variable["value"].str().c_str(), 1);
  webhook.start();
  unsetenv(variable["name"].str().c_str());
  EXPECT_TRUE(eventually([&] {
    return webhook.metric("rayberth_pods_awaiting_repair") == 0 &&
           webhook.metric("rayberth_pods_needing_replacement") == 1;
  }));
  for (const auto& one : namespaces) {
    const Json pod = plane().get(fmt::format("/api/v1/namespaces/{}/pods/w", one.first));
    EXPECT_EQ(pod["metadata"]["annotations"].is_null(), one.first != "chosen") << one.first;
  }
}

// Two cards on the node of that name, as NVIDIA's driver lists them.
Json slice_on(const std::string& node, int generation, const std::string& product) {
  Json slice = yaml(fmt::format(
      "{{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {{name: {0}-{1}}}, spec: {{driver: "
      "gpu.nvidia.com, nodeName: {0}, pool: {{name: {0}, generation: {1}, resourceSliceCount: 1}}}}}}",
      node, generation));
  for (const char* name : {"gpu-0", "gpu-1"}) {
    slice.edit("spec").edit("devices").edit_items().push_back(yaml(fmt::format(
        "{{name: {}, attributes: {{type: {{string: gpu}}, productName: {{string: {}}}}}}}", name, product)));
  }
  return slice;
}

TEST_F(InstallTest, DevicesGiveRayTheLabelsThatADevicePluginDoes) {
  const std::string slices = "/apis/resource.k8s.io/v1/resourceslices";
  ASSERT_EQ(plane().helm({"install", "rayberth", chart_}).status, 0);
  plane().create(node_object("plugin", {{"nvidia.com/gpu.product", "NVIDIA-H100-80GB-HBM3"}}));
  plane().create(node_object("dra", {}));
  ASSERT_EQ(plane().send("POST", slices, slice_on("dra", 1, "NVIDIA H100 80GB HBM3")).status, 201);
  Server webhook("webhook", as_installed());
  webhook.start();
  register_webhook(plane(), webhook);

  const auto born_on = [](const std::string& node) {
    return plane().try_create(ray_worker("w", "spec: {nodeName: " + node + '}'), "?dryRun=All").body;
  };
  const auto bound_with = [](const Json& annotations) {
    const Json name =
        plane().create(ray_worker("", "metadata: {generateName: a-worker-}"))["metadata"]["name"];
    plane().create(
        merged(yaml("{apiVersion: v1, kind: Binding, target: {name: dra}}"),
               Json::Object{{"metadata", Json::Object{{"name", name}, {"annotations", annotations}}}}));
    return override_labels_of(plane().pod(name.str()));
  };
  const auto model_becomes = [&](const std::string& model) {
    return eventually([&] { return override_labels_of(born_on("dra"))["rayberth.io/gpu-model"] == model; });
  };
  const StringMap expected = override_labels_of(born_on("plugin"));
  EXPECT_THAT(expected, IsSupersetOf({Pair("rayberth.io/gpu-model", "H100"),
                                      Pair("nvidia.com/gpu.product", "NVIDIA-H100-80GB-HBM3")}));
  EXPECT_EQ(override_labels_of(born_on("dra")), expected);
  EXPECT_EQ(bound_with(Json()), expected);
  // What the extender puts on its Bindings.
  const Json stamp = stamped_part(born_on("dra")["metadata"]["annotations"].string_map());

  ASSERT_EQ(plane().send("POST", slices, slice_on("dra", 2, "Tesla T4")).status, 201);
  EXPECT_TRUE(model_becomes("T4"));
  plane().remove(slices + "/dra-2");
  EXPECT_TRUE(model_becomes("H100"));

  // Under the rights of an earlier release.
  const std::string role = "/apis/rbac.authorization.k8s.io/v1/clusterroles/rayberth-webhook";
  Json::Array rules = plane().get(role)["rules"].items();
  std::erase_if(rules, [](const Json& rule) { return rule["apiGroups"].at(0).str() == "resource.k8s.io"; });
  plane().patch(role, Json::Object{{"rules", rules}});
  webhook.start();
  EXPECT_THAT(webhook.process().err(), HasSubstr("list resourceslices"));
  EXPECT_THAT(bound_with(Json()), IsEmpty());
  EXPECT_EQ(bound_with(stamp), expected);
  EXPECT_THAT(bound_with(merged(stamp, yaml("status.rayberth.io/node: plugin"))), IsEmpty());
  plane().remove(slices);
}

}  // namespace
}  // namespace rayberth
