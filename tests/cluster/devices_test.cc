// GPUs through Dynamic Resource Allocation, with the real kube-scheduler allocating them. The test is the
// driver, which writes ResourceSlices, and the controller that makes and frees claims.

#include "tests/cluster/rack_fixture.h"
#include "tests/support/device_objects.h"

namespace rayberth {
namespace {

constexpr const char* kResources = "/apis/resource.k8s.io/v1/";

class DevicesTest : public RackFixture {
 protected:
  void SetUp() override {
    plane("DRAExtendedResource=true,DRADeviceTaints=true");
    RackFixture::SetUp();
    plane().create(device_class(kGpuDriver, "gpu", "spec: {extendedResourceName: nvidia.com/gpu}"));
    plane().try_create(high_priority_class());
  }
  void TearDown() override {
    RackFixture::TearDown();
    for (const Json list = plane().get(claim_url("")); const Json& claim : list["items"].items())
      release(claim["metadata"]["name"].str());
    for (const char* kind : {"resourceslices", "deviceclasses", "namespaces/default/resourceclaimtemplates"})
      plane().remove(kResources + std::string(kind));
  }

  static std::string claim_url(const std::string& name) {
    return fmt::format("{}namespaces/default/resourceclaims/{}", kResources, name);
  }
  static void release(const std::string& claim) {
    plane().patch(claim_url(claim) + "/status", yaml("status: {allocation: null, reservedFor: null}"));
    plane().patch(claim_url(claim), yaml("metadata: {finalizers: null}"));
    plane().remove(claim_url(claim));
  }
  // A name is `RACK-N`.
  static void add_device_nodes(const std::string& names, const std::string& product = "NVIDIA H100 80GB HBM3",
                               const std::string& memory = "80Gi") {
    for (const std::string& name : split(names, ' ')) {
      plane().create(device_node(name, "block=b,rack=" + split(name, '-')[0]));
      plane().create(device_slice(name, 8, product, memory));
    }
  }
  // With a claim of the pod's own name, from a template.
  static void create_claiming(const Json& pod, int gpus) {
    const std::string& name = pod["metadata"]["name"].str();
    const std::string pattern = fmt::format("gpus-{}", gpus);
    plane().try_create(claim_template(pattern, gpus));
    const Json made = plane().create(claiming(pod, "resourceClaimTemplateName: " + pattern));
    plane().create(merged(device_claim(name, gpus),
                          yaml(fmt::format("metadata: {{ownerReferences: [{{apiVersion: v1, kind: Pod, name: "
                                           "{}, uid: {}, controller: true}}]}}",
                                           name, made["metadata"]["uid"].str()))));
    plane().patch(
        ControlPlane::pod_url(name) + "/status",
        yaml(fmt::format("status: {{resourceClaimStatuses: [{{name: claim-0, resourceClaimName: {}}}]}}",
                         name)));
  }
  static std::string node_for_claim(const std::string& name, int gpus, const std::string& rules = "") {
    create_claiming(gpu_pod(name, 0, rules), gpus);
    return plane().bound_pod(name)["spec"]["nodeName"].str();
  }
  static void end_claiming(const std::string& name) {
    plane().remove(ControlPlane::pod_url(name) + "?gracePeriodSeconds=0");
    release(name);
  }
  static void add_gang(const std::string& name, int size, int gpus, std::string_view extra = "{}") {
    const Json cluster = add_cluster(name, fmt::format("replicas: {}", size));
    for (int i = 0; i < size; ++i) create_claiming(worker(cluster, i, kOneRack, extra), gpus);
  }
  static std::multiset<std::string> nodes_of(const std::string& prefix) {
    std::multiset<std::string> nodes;
    for (const auto& [pod, node] : bound_pods(plane(), prefix)) nodes.insert(node);
    return nodes;
  }
  static bool comes_to_be_evicted(const std::string& name) {
    return eventually([&] { return !plane().pod(name)["metadata"]["deletionTimestamp"].is_null(); });
  }
};

TEST_F(DevicesTest, AGangOfFourGpuClaimsGoesTwoToANodeInOneRack) {
  add_device_nodes("r0-0 r1-0 r1-1 r2-0");
  start_both();
  add_gang("a", 4, 4);
  ASSERT_TRUE(comes_to_bind("a-w", 4));
  EXPECT_THAT(nodes_of("a-w"), ElementsAre("r1-0", "r1-0", "r1-1", "r1-1"));
  const Json claim = plane().get(claim_url("a-w0"));
  EXPECT_THAT(claim["status"]["allocation"]["devices"]["results"].items(), testing::SizeIs(4));

  add_gang("b", 3, 4);
  EXPECT_TRUE(plane().has_event("b-w0", "GroupWaiting"));
  extender_->start();
  EXPECT_TRUE(stays_unbound("b-w"));
  for (const char* name : {"a-w0", "a-w1", "a-w2"}) end_claiming(name);
  ASSERT_TRUE(comes_to_bind("b-w", 3));
  EXPECT_THAT(racks_of("b-w"), ElementsAre("r1"));
}

TEST_F(DevicesTest, ModelAndMemoryComeFromTheDevicesAndReachRay) {
  add_device_nodes("r0-0");
  add_device_nodes("r1-0", "NVIDIA L4", "23034Mi");
  start_both();
  EXPECT_EQ(node_for_claim("small", 1, "gpu-model=L4"), "r1-0");
  EXPECT_EQ(node_for_claim("large", 1, "gpu-memory=40Gi"), "r0-0");
  EXPECT_EQ(node_for(gpu_pod("extended", 1, "gpu-model=L4")), "r1-0");
  const Json labels =
      yaml(plane().pod("extended")["metadata"]["annotations"]["status.rayberth.io/labels"].str());
  EXPECT_EQ(labels["rayberth.io/gpu-model"].str(), "L4");
  create_claiming(gpu_pod("other", 0, "gpu-model=A100"), 1);
  EXPECT_TRUE(comes_to_wait("other", "does not match rayberth.io/gpu-model"));
}

TEST_F(DevicesTest, ClaimsAndExtendedResourcesArePackedTogether) {
  add_device_nodes("r0-0 r0-1 r0-2");
  start_both();
  const std::string first = node_for_claim("p0", 2);
  EXPECT_EQ(node_for(gpu_pod("p1", 2)), first);
  EXPECT_EQ(node_for_claim("p2", 2), first);
  EXPECT_EQ(node_for(gpu_pod("p3", 2)), first);
  EXPECT_NE(node_for_claim("p4", 2), first);
  EXPECT_TRUE(comes_to_be("rayberth_gpus_allocatable", 24));
  EXPECT_TRUE(comes_to_be("rayberth_gpus_free", 14));
}

TEST_F(DevicesTest, AnExtendedResourceSpansBothKindsOfNodeAndAClaimOnlyOne) {
  add_device_nodes("r0-0 r1-0");
  plane().create(gpu_node("r0-1", 8, "block=b,rack=r0"));
  start_both();
  add_gang("claims", 4, 4);
  EXPECT_TRUE(plane().has_event("claims-w0", "GroupWaiting"));
  const Json cluster = add_cluster("plain", "replicas: 4");
  for (int i = 0; i < 4; ++i) plane().create(worker(cluster, i, kOneRack, "{}", 4));
  ASSERT_TRUE(comes_to_bind("plain-w", 4));
  EXPECT_THAT(nodes_of("plain-w"), ElementsAre("r0-0", "r0-0", "r0-1", "r0-1"));
  EXPECT_THAT(nodes_of("claims-w"), IsEmpty());
}

TEST_F(DevicesTest, ASharedClaimCountsOnceAndAComputeDomainIsNoGpu) {
  constexpr const char* kDomains = "compute-domain.nvidia.com";
  add_device_nodes("r0-0");
  plane().create(device_class(kDomains, "channel"));
  plane().create(device_slice("r0-0", 4, "", "0", kDomains, "channel"));
  plane().create(device_claim("shared", 4));
  plane().create(device_claim("channel", 1, kDomains));
  start_both();
  for (const char* name : {"s0", "s1", "s2"})
    EXPECT_EQ(node_for(claiming(gpu_pod(name, 0), "resourceClaimName: shared")), "r0-0");
  EXPECT_EQ(node_for(claiming(gpu_pod("domain", 0), "resourceClaimName: channel")), "r0-0");
  EXPECT_TRUE(comes_to_be("rayberth_gpus_allocatable", 8));
  EXPECT_TRUE(comes_to_be("rayberth_gpus_free", 4));
  add_gang("a", 2, 2);
  EXPECT_TRUE(comes_to_bind("a-w", 2));
}

TEST_F(DevicesTest, AWaitingGangReservesDevicesAgainstLaterPods) {
  add_device_nodes("r0-0 r0-1");
  start_both("{topology: {levels: [block, rack]}, queue: {reserveAfterSeconds: 0}}");
  node_for_claim("old", 4);
  add_gang("a", 2, 8);
  ASSERT_TRUE(plane().has_event("a-w0", "GroupReserving"));
  create_claiming(gpu_pod("late-claim", 0), 1);
  plane().create(gpu_pod("late-extended", 1));
  EXPECT_TRUE(stays_unbound("late"));
  end_claiming("old");
  ASSERT_TRUE(comes_to_bind("a-w", 2));
  EXPECT_THAT(nodes_of("late"), IsEmpty());
  end_claiming("a-w0");
  EXPECT_TRUE(comes_to_bind("late", 2));
}

// kube-scheduler itself evicts for no claim.
TEST_F(DevicesTest, AGangAndASinglePodEvictForTheirClaims) {
  constexpr const char* kHigh = "spec: {priorityClassName: high}";
  add_device_nodes("r0-0 r0-1 r1-0");
  start_both();
  StringMap tenants;
  for (const char* name : {"t0", "t1", "t2"}) tenants[node_for_claim(name, 8)] = name;
  add_gang("a", 2, 8, kHigh);
  for (const char* node : {"r0-0", "r0-1"}) ASSERT_TRUE(comes_to_be_evicted(tenants.at(node)));
  for (const char* node : {"r0-0", "r0-1"}) end_claiming(tenants.at(node));
  ASSERT_TRUE(comes_to_bind("a-w", 2));
  EXPECT_EQ(metric("rayberth_evictions_total"), 2);

  create_claiming(gpu_pod("urgent", 0, "", kHigh), 2);
  ASSERT_TRUE(comes_to_be_evicted(tenants.at("r1-0")));
  end_claiming(tenants.at("r1-0"));
  EXPECT_EQ(plane().bound_pod("urgent")["spec"]["nodeName"].str(), "r1-0");
}

TEST_F(DevicesTest, ATaintRuleIsWatchedInTheVersionThatTheClusterServes) {
  add_device_nodes("r0-0 r1-0");
  start_both();
  ASSERT_TRUE(comes_to_be("rayberth_gpus_allocatable", 16));
  plane().create(
      yaml("{apiVersion: resource.k8s.io/v1alpha3, kind: DeviceTaintRule, metadata: {name: bad}, "
           "spec: {deviceSelector: {pool: r0-0}, taint: {key: broken, effect: NoSchedule}}}"));
  EXPECT_TRUE(comes_to_be("rayberth_gpus_allocatable", 8));
  plane().remove("/apis/resource.k8s.io/v1alpha3/devicetaintrules/bad");
  EXPECT_TRUE(comes_to_be("rayberth_gpus_allocatable", 16));
}

TEST_F(DevicesTest, ReplicasThatAreTiedAsOnGkesTpusStartEachInItsOwnPool) {
  add_device_nodes("r0-0 r0-1 r0-2 r0-3 r1-0 r1-1");
  start_both();
  const Json cluster = add_cluster("a", "{replicas: 2, numOfHosts: 2}");
  for (int i = 0; i < 4; ++i) {
    const std::string replica = fmt::format("main-{}", i / 2);
    const auto term = [&](const char* relation) {
      return fmt::format(
          "{{requiredDuringSchedulingIgnoredDuringExecution: [{{topologyKey: rack, labelSelector: "
          "{{matchExpressions: "
          "[{{key: ray.io/worker-group-replica-name, operator: {}, values: [{}]}}, {{key: ray.io/group, "
          "operator: In, values: [main]}}]}}}}]}}",
          relation, replica);
    };
    plane().create(owned_by(cluster,
                            worker(cluster, i, "gang=true",
                                   fmt::format("spec: {{affinity: {{podAffinity: {}, podAntiAffinity: {}}}}}",
                                               term("In"), term("NotIn"))),
                            replica));
  }
  ASSERT_TRUE(comes_to_bind("a-w", 4));
  EXPECT_THAT(racks_of("a-w"), ElementsAre("r0", "r1"));
}

TEST_F(DevicesTest, ExplainAndStatusCountWhatTheExtenderCounts) {
  add_device_nodes("r0-0 r1-0");
  start_both();
  create_claiming(gpu_pod("tenant", 0, "", "spec: {nodeSelector: {rack: r0}}"), 6);
  plane().bound_pod("tenant");
  add_gang("a", 3, 4);
  ASSERT_TRUE(plane().has_event("a-w0", "GroupWaiting"));
  const auto ask_cli = [&](Strings arguments) {
    arguments.insert(arguments.end(),
                     {"--kubeconfig", plane().file("kubeconfig"), "--config", dir_.path("config.yaml")});
    return run_rayberth(arguments).out;
  };
  EXPECT_THAT(ask_cli({"explain", "a-w0"}), HasSubstr("rack b/r1 fits 2 of 3"));
  std::multiset<int64_t> free;
  for (const Json status = yaml(ask_cli({"status", "-o", "json"}));
       const Json& domain : status["domains"].items())
    free.insert(domain["freeGpus"].integer());
  EXPECT_THAT(free, testing::IsSupersetOf({2, 8, 10}));
}

}  // namespace
}  // namespace rayberth
