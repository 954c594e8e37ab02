// Nodes that are going away, and what keeps their loss small, with the real kube-scheduler.

#include "tests/cluster/rack_fixture.h"

namespace rayberth {
namespace {

constexpr const char* kTolerant = "spec: {tolerations: [{operator: Exists}]}";
constexpr const char* kZone = "topology.kubernetes.io/zone";

class NodeLossTest : public RackFixture {
 protected:
  static void mark(const std::string& node, std::string_view change) {
    const Json patch = yaml(change);
    plane().patch("/api/v1/nodes/" + node + (patch["status"].is_null() ? "" : "/status"), patch);
  }
  static void taint(const std::string& node, const std::string& key) {
    mark(node, fmt::format("spec: {{taints: [{{key: {}, effect: NoSchedule}}]}}", key));
  }
  static void give_notice(const std::string& node, const std::string& message) {
    mark(node,
         fmt::format("status: {{conditions: [{{type: PreemptionScheduled, status: 'True', message: '{}'}}]}}",
                     message));
  }
  // Each rack is a zone, `zone-r0` and so on.
  static void add_zones(int racks, int nodes_each) {
    add_racks(racks, nodes_each);
    for (int i = 0; i < racks * nodes_each; ++i) {
      mark(fmt::format("r{}-{}", i / nodes_each, i % nodes_each),
           fmt::format("metadata: {{labels: {{{}: zone-r{}}}}}", kZone, i / nodes_each));
    }
  }
  static void run_on(const std::string& node, const std::string& name, const std::string& rules = "") {
    plane().create(gpu_pod(name, 1, rules, "spec: {nodeName: " + node + "}"));
  }
  static void remove_pod(const std::string& name) {
    plane().remove(ControlPlane::pod_url(name) + "?gracePeriodSeconds=0");
  }
  // How many of the pods are in each rack, or on each node.
  static std::multiset<int> crowds(const std::string& prefix, bool by_rack) {
    std::map<std::string, int> counts;
    for (const auto& [pod, node] : bound_pods(plane(), prefix))
      ++counts[by_rack ? split(node, '-')[0] : node];
    const auto values = std::views::values(counts);
    return {values.begin(), values.end()};
  }
  static void launch_workers(const std::string& name, int count, const std::string& rules,
                             std::string_view extra = "{}") {
    launch(merged(whole_cluster(name, "", Json::Array(1, worker_group("g", count, 1, rules))), yaml(extra)));
    ASSERT_TRUE(comes_to_bind(name + "-g", count));
  }
  // Starts a gang of two, takes a node from it, and returns its rack. The replacement is `a-w2`.
  static std::string lose_a_member(const Json& cluster, const std::string& rules) {
    add_workers(cluster, 0, 2, rules);
    EXPECT_TRUE(comes_to_bind("a-w", 2));
    const std::string node = plane().node_of("a-w1");
    plane().remove("/api/v1/nodes/" + node);
    remove_pod("a-w1");
    add_workers(cluster, 2, 3, rules);
    return split(node, '-')[0];
  }
  static Json affinity_of(const std::string& pod) {
    return plane().pod(pod)["spec"]["affinity"]["nodeAffinity"];
  }
};

TEST_F(NodeLossTest, ALeavingNodeTakesNoPodThoughItToleratesEverything) {
  add_racks(1, 8);
  taint("r0-0", "karpenter.sh/disrupted");
  taint("r0-1", "ToBeDeletedByClusterAutoscaler");
  taint("r0-2", "aws-node-termination-handler/spot-itn");
  taint("r0-3", "cloud.google.com/impending-node-termination");
  mark("r0-4", "status: {conditions: [{type: Ready, status: 'False', message: node is shutting down}]}");
  give_notice("r0-5", "Preempt Scheduled: soon");
  mark("r0-6", "metadata: {labels: {example.com/retiring: soon}}");
  give_notice("r0-7", "SpotRebalanceRecommendation Advisory");
  start_both("{topology: {levels: [block, rack]}, drain: {signs: [{label: example.com/retiring}]}}");
  EXPECT_EQ(node_for(gpu_pod("first", 8, "", kTolerant)), "r0-7");
  plane().create(gpu_pod("second", 8, "", kTolerant));
  EXPECT_TRUE(comes_to_wait("second", "going away"));
  mark("r0-0", "spec: {taints: null}");
  EXPECT_EQ(plane().bound_pod("second")["spec"]["nodeName"].str(), "r0-0");
}

TEST_F(NodeLossTest, ALeavingNodeIsInNoPlanAndNoReservation) {
  add_racks(2, 2);
  taint("r0-0", "karpenter.sh/disrupted");
  run_on("r1-0", "tenant");
  start_both("{topology: {levels: [block, rack]}, queue: {reserveAfterSeconds: 0}}");
  const Json cluster = add_cluster("a", "replicas: 2");
  for (int i = 0; i < 2; ++i) plane().create(worker(cluster, i, kOneRack, kTolerant));
  EXPECT_TRUE(plane().has_event("a-w0", "GroupReserving: reserving 2 nodes (r1-0, r1-1)"));
  EXPECT_THAT(bound_pods(plane(), "a-w"), IsEmpty());
  remove_pod("tenant");
  ASSERT_TRUE(comes_to_bind("a-w", 2));
  EXPECT_THAT(racks_of("a-w"), ElementsAre("r1"));
}

TEST_F(NodeLossTest, OnlyPodsThatDrainAreEvictedAtANoticeThatNobodyElseActsOn) {
  add_racks(1, 3);
  start_both();
  for (const char* node : {"r0-0", "r0-1", "r0-2"})
    run_on(node, fmt::format("drains-{}", node), "drain-seconds=20");
  run_on("r0-0", "plain");
  give_notice("r0-1", "SpotRebalanceRecommendation Advisory");
  taint("r0-2", "ToBeDeletedByClusterAutoscaler");
  give_notice("r0-0", "Preempt Scheduled: soon");
  ASSERT_THAT(final_victims(1), ElementsAre("drains-r0-0"));
  EXPECT_GT(plane().pod("drains-r0-0")["metadata"]["deletionGracePeriodSeconds"].integer(), 20);
  EXPECT_TRUE(plane().has_event("drains-r0-0", "EvictedForNodeLoss: evicted so that Ray drains it in time"));
  EXPECT_EQ(metric(R"(rayberth_evictions_total{cause="node_leaving"})"), 1);
}

TEST_F(NodeLossTest, ReplicasAreSpreadAsEvenlyAsRoomAllows) {
  add_racks(3, 2);
  start_both();
  launch_workers("single", 6, "spread=rack");
  EXPECT_THAT(crowds("single-g", true), ElementsAre(2, 2, 2));
  finish("single");
  for (const char* node : {"r2-0", "r2-1"})
    plane().create(gpu_pod(node, node[3] == '0' ? 8 : 7, "", fmt::format("spec: {{nodeName: {}}}", node)));
  launch_workers("gang", 7, "spread=rack;gang=true");
  EXPECT_THAT(crowds("gang-g", true), ElementsAre(1, 3, 3));
}

TEST_F(NodeLossTest, PackFalseLeavesTheChoiceToKubeScheduler) {
  add_racks(1, 6);
  start_both();
  launch_workers("packed", 6, "pack=true");
  EXPECT_THAT(crowds("packed-g", false), ElementsAre(6));
  finish("packed");
  for (int i = 0; i < 6; ++i) {
    Json pod = gpu_pod(fmt::format("loose-{}", i), 1, "pack=false");
    pod.edit("spec").edit("containers").edit_items()[0].edit("resources").edit("limits").edit("cpu") = 8;
    node_for(pod);
  }
  EXPECT_THAT(crowds("loose", false), testing::SizeIs(testing::Ge(5)));
}

TEST_F(NodeLossTest, AServiceSurvivesTheLossOfANodeOrAZoneOnAsFewNodesAsThatAllows) {
  constexpr const char* kOfAService = "metadata: {labels: {ray.io/originated-from-crd: RayService}}";
  add_zones(2, 3);
  start_both();
  launch_workers("apart", 6, "zone=zone-r0,zone-r1", kOfAService);
  EXPECT_THAT(crowds("apart-g", true), ElementsAre(3, 3));
  EXPECT_THAT(crowds("apart-g", false), ElementsAre(3, 3));
  EXPECT_NE(node_for(gpu_pod("whole", 8)), "");
  remove_pod("whole");
  finish("apart");
  launch_workers("many", 18, "gang=true", kOfAService);
  EXPECT_THAT(crowds("many-g", false), ElementsAre(2, 8, 8));
  finish("many");
  for (const char* rules : {"pack=false;gang=true", "spread=kubernetes.io/hostname"}) {
    const std::string name = std::string(rules).substr(0, 4);
    launch_workers(name, 4, rules, kOfAService);
    EXPECT_THAT(crowds(name + "-g", true), ElementsAre(2, 2));
    EXPECT_THAT(crowds(name + "-g", false), ElementsAre(1, 1, 1, 1));
    finish(name);
  }
  launch_workers("packed", 4, "pack=true", kOfAService);
  EXPECT_THAT(crowds("packed-g", false), ElementsAre(4));
}

TEST_F(NodeLossTest, AGangThatCannotBeMadeWholeMovesToAnotherRack) {
  const std::string rules = std::string(kOneRack) + ";move-after=2s";
  add_zones(2, 2);
  start_both();
  const Json cluster = add_cluster("a", "replicas: 2");
  const std::string rack = lose_a_member(cluster, rules);
  ASSERT_THAT(final_victims(1), ElementsAre("a-w0"));
  EXPECT_TRUE(plane().has_event("a-w0", "EvictedForMove"));
  EXPECT_THAT(to_json(affinity_of("a-w2")["preferredDuringSchedulingIgnoredDuringExecution"]),
              HasSubstr("zone-" + rack));
  remove_pod("a-w0");
  add_workers(cluster, 3, 4, rules);
  ASSERT_TRUE(comes_to_bind("a-w", 2));
  EXPECT_THAT(racks_of("a-w"), ElementsAre(testing::Ne(rack)));
}

TEST_F(NodeLossTest, AGangMovesOnlyIfItFitsElsewhere) {
  add_zones(1, 2);
  start_both();
  lose_a_member(add_cluster("a", "replicas: 2"), std::string(kOneRack) + ";move-after=1s");
  ASSERT_TRUE(comes_to_wait("a-w2", "Insufficient"));
  EXPECT_THAT(final_victims(0), IsEmpty());
}

TEST_F(NodeLossTest, AReplacementWaitsForItsRackAndNamesItsZone) {
  add_zones(2, 2);
  start_both();
  const std::string rack = lose_a_member(add_cluster("a", "replicas: 2"), kOneRack);
  ASSERT_TRUE(comes_to_wait("a-w2", "node affinity"));
  EXPECT_THAT(to_json(affinity_of("a-w2")["requiredDuringSchedulingIgnoredDuringExecution"]),
              HasSubstr("zone-" + rack));
  EXPECT_THAT(final_victims(0), IsEmpty());
  plane().create(gpu_node("new", 8, fmt::format("block=b,rack={0},{1}=zone-{0}", rack, kZone)));
  EXPECT_EQ(plane().bound_pod("a-w2")["spec"]["nodeName"].str(), "new");
}

TEST_F(NodeLossTest, AGangIsProtectedFromConsolidationUnlessSomeoneSaysOtherwise) {
  constexpr const char* kSafe = "cluster-autoscaler.kubernetes.io/safe-to-evict";
  const auto protection = [&](const std::string& pod) {
    const Json annotations = plane().bound_pod(pod)["metadata"]["annotations"];
    return annotations[kSafe].str() + ' ' + annotations["karpenter.sh/do-not-disrupt"].str();
  };
  add_racks(2, 3);
  start_both();
  const Json cluster = add_cluster("a", "replicas: 2");
  plane().create(worker(cluster, 0));
  plane().create(
      worker(cluster, 1, kOneRack, fmt::format("metadata: {{annotations: {{{}: 'true'}}}}", kSafe)));
  plane().create(gpu_pod("single", 1));
  EXPECT_EQ(protection("a-w0"), "false true");
  EXPECT_EQ(protection("a-w1"), "true true");
  EXPECT_EQ(protection("single"), " ");
  start("{topology: {levels: [block, rack]}, drain: {protectGangs: false}}");
  add_workers(add_cluster("b", "replicas: 2"), 0, 2);
  EXPECT_EQ(protection("b-w0"), " ");
}

}  // namespace
}  // namespace rayberth
