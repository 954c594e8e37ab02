// Worker groups through the real kube-scheduler.

#include "tests/cluster/rack_fixture.h"
#include "tests/support/fault_proxy.h"

namespace rayberth {
namespace {

// No scheduler of that name runs, so such a member never reaches the barrier.
constexpr const char* kStalled = "spec: {schedulerName: nobody}";

class GangTest : public RackFixture {
 protected:
  // Leaves three of four members waiting at the barrier in rack r0.
  void stall_at_the_barrier(std::string_view config = kConfig) {
    add_racks(1, 4);
    start(config);
    const Json cluster = add_cluster("a", "replicas: 4");
    plane().create(worker(cluster, 3, kOneRack, kStalled));
    add_workers(cluster, 0, 3);
    ASSERT_TRUE(eventually(
        [&] { return metric("rayberth_open_holds") == 1 && metric("rayberth_placements_total") >= 4; }));
  }
};

TEST_F(GangTest, AGroupMissingAMemberBindsNothingUntilItArrives) {
  add_racks(2, 4);
  start(kConfig);
  const Json cluster = add_cluster("a", "replicas: 4");
  add_workers(cluster, 0, 3);
  ASSERT_TRUE(comes_to_wait("a-w2", "waiting for the rest of the gang to be created: 4 pods in all"));
  EXPECT_TRUE(stays_unbound("a-w"));
  EXPECT_TRUE(holds_nothing());
  EXPECT_EQ(metric("rayberth_waiting_groups"), 1);
  // Left to itself, kube-scheduler would not look at the others for five minutes.
  add_workers(cluster, 3, 4);
  EXPECT_TRUE(comes_to_bind("a-w", 4));
  EXPECT_EQ(racks_of("a-w").size(), 1);
  EXPECT_EQ(metric(R"(rayberth_holds_total{outcome="completed"})"), metric("rayberth_holds_total"));
}

TEST_F(GangTest, OfThreeInterleavedGroupsWithRoomForTwoOneGetsNothing) {
  add_racks(2, 5);
  start(kConfig);
  const std::array clusters = {add_cluster("a", "replicas: 4"), add_cluster("b", "replicas: 4"),
                               add_cluster("c", "replicas: 4")};
  for (int i = 0; i < 12; ++i) plane().create(worker(clusters[i % 3], i / 3));
  ASSERT_TRUE(comes_to_be(R"(rayberth_holds_total{outcome="completed"})", 2));
  ASSERT_TRUE(comes_to_bind("", 3 + 8));
  std::multimap<size_t, std::string> by_count;
  for (const char* group : {"a-w", "b-w", "c-w"}) {
    by_count.emplace(bound_pods(plane(), group).size(), group);
    EXPECT_LE(racks_of(group).size(), 1);
  }
  ASSERT_THAT(by_count, ElementsAre(Key(0), Key(4), Key(4)));
  const std::string loser = by_count.begin()->second;
  for (int i = 0; i < 4; ++i)
    EXPECT_TRUE(comes_to_wait(loser + std::to_string(i), "no room for the whole gang: 4 pods in one rack"));
  EXPECT_TRUE(holds_nothing());

  // kubectl finds the plugin on PATH, and it changes nothing.
  const Json before = plane().pod(loser + "0");
  const Exited explained =
      run({"sh", "-c", R"(PATH=$(dirname "$0"):$PATH kubectl rayberth explain "$@")", rayberth_binary(),
           loser + "0", "--kubeconfig", plane().file("kubeconfig"), "--config", dir_.path("config.yaml")});
  EXPECT_THAT(explained, testing::FieldsAre(1, HasSubstr("Nearest miss: rack b/r0 fits 1 of 4"), ""));
  EXPECT_EQ(plane().pod(loser + "0")["metadata"]["annotations"], before["metadata"]["annotations"]);

  for (int i = 0; i < 4; ++i) plane().remove_pod(by_count.rbegin()->second + std::to_string(i));
  EXPECT_TRUE(comes_to_bind(loser, 4));
}

TEST_F(GangTest, EachMultiHostReplicaIsInOneDomain) {
  add_racks(3, 3);
  start(kConfig);
  add_workers(add_cluster("a", "{replicas: 4, numOfHosts: 2}"), 0, 8, "replica-topology=rack");
  ASSERT_TRUE(comes_to_bind("a-w", 6));
  EXPECT_TRUE(consistently([] { return bound_pods(plane(), "a-w").size() == 6; }));
  const StringMap nodes = bound_pods(plane(), "a-w");
  for (int i = 0; i < 8; i += 2) {
    EXPECT_EQ(value_of(nodes, fmt::format("a-w{}", i)).substr(0, 2),
              value_of(nodes, fmt::format("a-w{}", i + 1)).substr(0, 2));
  }
}

TEST_F(GangTest, AScaleUpJoinsItsGroupOrWaitsWithAnEvent) {
  add_racks(2, 3);
  start(kConfig);
  const Json cluster =
      add_cluster("a", "{minReplicas: 2, replicas: 2, maxReplicas: 9}", "enableInTreeAutoscaling: true");
  add_workers(cluster, 0, 3);
  ASSERT_TRUE(comes_to_bind("a-w", 3));
  add_workers(cluster, 3, 4);
  EXPECT_TRUE(plane().has_event("a-w3", "GroupWaiting: the domain that the group is in is full"));
  plane().remove_pod("a-w0");
  plane().bound_pod("a-w3");
  EXPECT_EQ(racks_of("a-w").size(), 1);
}

TEST_F(GangTest, AMemberDeletedBeforeTheBarrierOpensLeavesNoneBound) {
  stall_at_the_barrier();
  plane().remove_pod("a-w3");
  EXPECT_TRUE(comes_to_wait("a-w0", "waiting for the rest of the gang"));
  EXPECT_TRUE(holds_nothing());
  EXPECT_TRUE(stays_unbound("a-w"));
}

TEST_F(GangTest, ANodeCordonedBeforeTheBarrierOpensLeavesNoneBound) {
  stall_at_the_barrier();
  plane().patch("/api/v1/nodes/r0-0", yaml("spec: {unschedulable: true}"));
  EXPECT_TRUE(plane().has_event(
      "a-w0", "HoldReleased: the gang's hold was released, because node r0-0 was cordoned"));
  EXPECT_TRUE(holds_nothing());
  EXPECT_TRUE(stays_unbound("a-w"));
}

TEST_F(GangTest, SinglePodsFlowPastAHoldAndGetItsRoomWhenItExpires) {
  stall_at_the_barrier("groups: {holdSeconds: 10, coolDownSeconds: 600}");
  plane().create(gpu_node("spare", 8));
  for (int i = 0; i < 8; ++i) EXPECT_EQ(node_for(gpu_pod(fmt::format("single{}", i), 1)), "spare");
  EXPECT_THAT(node_for(gpu_pod("patient", 8)), HasSubstr("r0-"));
  EXPECT_EQ(metric(R"(rayberth_holds_total{outcome="expired"})"), 1);
  EXPECT_THAT(bound_pods(plane(), "a-w"), IsEmpty());
}

TEST_F(GangTest, AnExtenderKilledAtAnyStepEndsWithTheGroupWholeInOneDomain) {
  add_racks(4, 4);
  FaultProxy proxy(plane());
  start(kConfig, plane().kubeconfig_through(proxy.port()));
  // The request at which it dies, after how many of those have passed.
  const std::vector<std::tuple<std::string, std::string, int>> steps = {
      {"waiting", "", 0}, {"waking", "/status", 0}, {"opening", "/binding ", 0}, {"midway", "/binding ", 2}};
  for (const auto& [name, request_part, passing] : steps) {
    SCOPED_TRACE(name);
    const Json cluster = add_cluster(name, "replicas: 4");
    plane().bound_pod(name + "-head");
    add_workers(cluster, 0, 3);
    ASSERT_TRUE(comes_to_wait(name + "-w2", "waiting for the rest"));
    std::atomic<int> seen = 0;
    if (!request_part.empty()) {
      proxy.set_plan([&seen, part = request_part, passing](const std::string& request) {
        return request.contains(part) && ++seen > passing
                   ? Fault{.reply = "HTTP", .ending = Fault::Ending::kStall}
                   : Fault();
      });
      add_workers(cluster, 3, 4);
      EXPECT_TRUE(eventually([&] { return seen > passing; }) && comes_to_bind(name + "-w", passing));
    }
    extender_->kill();
    proxy.set_plan({});
    if (request_part.empty()) add_workers(cluster, 3, 4);
    extender_->start();
    EXPECT_TRUE(comes_to_bind(name + "-w", 4));
    EXPECT_EQ(racks_of(name + "-w").size(), 1);
  }
  EXPECT_TRUE(holds_nothing());
}

TEST_F(GangTest, AGroupIsWokenWhenItsRayClusterOrItsKeyAppears) {
  add_racks(1, 2);
  start(kConfig);
  plane().create(worker(ray_cluster("ghost", "replicas: 1"), 0));
  EXPECT_TRUE(
      comes_to_wait("ghost-w0", "the RayCluster that owns the pod, or its worker group, was not found"));
  add_workers(add_cluster("a", "replicas: 2"), 0, 2, "required-topology=clique");
  EXPECT_TRUE(comes_to_wait("a-w0", "no node has the topology label: clique"));
  const Json large = add_cluster("b", "replicas: 3");
  add_workers(large, 0, 3);
  EXPECT_TRUE(comes_to_wait("b-w0", "would not fit even on empty nodes"));
  EXPECT_TRUE(holds_nothing());
  plane().patch("/apis/ray.io/v1/namespaces/default/rayclusters/b",
                yaml("spec: {workerGroupSpecs: [{groupName: main, replicas: 2}]}"));
  EXPECT_TRUE(comes_to_bind("b-w", 2));
  for (const char* node : {"x-0", "x-1"}) plane().create(gpu_node(node, 8, "clique=1"));
  EXPECT_TRUE(comes_to_bind("a-w", 2));
}

TEST_F(GangTest, AGroupOf256Binds) {
  add_racks(2, 32);
  start(kConfig);
  const Json cluster = add_cluster("a", "replicas: 256");
  std::vector<Json> workers;
  for (int i = 0; i < 256; ++i) workers.push_back(worker(cluster, i, kOneRack, "{}", 1));
  plane().create_all(workers);
  EXPECT_TRUE(comes_to_bind("a-w", 256));
  EXPECT_EQ(racks_of("a-w").size(), 1);
}

TEST_F(GangTest, SoftSpreadIsHonouredAndAPreferenceNeverKeepsAGangWaiting) {
  add_racks(3, 4);
  start(kConfig);
  const Json spread = add_cluster("a", "replicas: 3");
  for (int i = 0; i < 3; ++i) {
    plane().create(
        worker(spread, i, "gang=true", R"(spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: rack,
      whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {ray.io/cluster: a}}}]})"));
  }
  ASSERT_TRUE(comes_to_bind("a-w", 3));
  EXPECT_EQ(racks_of("a-w").size(), 3);
  add_workers(add_cluster("b", "replicas: 2"), 0, 2, "preferred-topology=nowhere");
  EXPECT_TRUE(comes_to_bind("b-w", 2));
  EXPECT_TRUE(plane().has_event("b-w0", "RuleNotEnforced: rayberth.io/preferred-topology is not enforced"));
}

}  // namespace
}  // namespace rayberth
