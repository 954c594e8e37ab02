// RayClusters that start whole, through the webhook and the real kube-scheduler.

#include "tests/cluster/rack_fixture.h"
#include "tests/support/fault_proxy.h"

namespace rayberth {
namespace {

class WholeClusterTest : public RackFixture {
 protected:
  static void add_two_kinds() {
    for (const char* name : {"h-0", "h-1"})
      plane().create(gpu_node(name, 8, "nvidia.com/gpu.product=NVIDIA-H100"));
    for (const char* name : {"l-0", "l-1"})
      plane().create(gpu_node(name, 8, "nvidia.com/gpu.product=NVIDIA-L4"));
  }
  // It needs all four of those nodes.
  static Json rival(const std::string& name, const std::string& rules = "gang=true") {
    return whole_cluster(
        name, rules, {worker_group("h", 2, 8, "gpu-model=H100"), worker_group("l", 2, 8, "gpu-model=L4")});
  }
};

TEST_F(WholeClusterTest, OfTwoRivalsOneStartsWholeAndTheOtherHoldsNotEvenItsHead) {
  add_two_kinds();
  start_both();
  for (int round = 0; round < 4; ++round) {
    std::string winner = fmt::format("a{}", round);
    std::string loser = fmt::format("b{}", round);
    const std::vector<Json> a = submit(rival(winner));
    const std::vector<Json> b = submit(rival(loser));
    // One has its H100 workers first, and the other its L4 workers.
    for (size_t i = 0; i < a.size(); ++i) plane().create_all({a[i], b[(a.size() - i) % a.size()]});
    ASSERT_TRUE(comes_to_bind("", 5));
    if (bound_pods(plane(), winner).empty()) std::swap(winner, loser);
    EXPECT_TRUE(comes_to_wait(loser + "-head", "there is no room for the whole gang"));
    EXPECT_TRUE(holds_nothing());
    EXPECT_THAT(bound_pods(plane(), loser), IsEmpty());
    finish(winner);
    ASSERT_TRUE(comes_to_bind(loser, 5));
    finish(loser);
  }
}

TEST_F(WholeClusterTest, TheDefaultHoldsUnlessAClusterSaysFalse) {
  add_racks(1, 1);
  start_both("placement: {gangByDefault: true}");
  launch(whole_cluster("a", "", Json::Array(1, worker_group("g", 2, 8))));
  EXPECT_TRUE(comes_to_wait("a-head", "would not fit even on empty nodes"));
  launch(whole_cluster("b", "gang=false", Json::Array(1, worker_group("g", 2, 8, "pack=true"))));
  EXPECT_TRUE(comes_to_bind("b-g", 1));
  EXPECT_THAT(bound_pods(plane(), "a-"), IsEmpty());
}

TEST_F(WholeClusterTest, ItsDomainIncludesTheHead) {
  add_racks(2, 2);
  start_both();
  launch(whole_cluster("a", kOneRack, {worker_group("g", 1, 8), worker_group("h", 1, 8)}));
  ASSERT_TRUE(comes_to_bind("a-", 3));
  EXPECT_THAT(racks_of("a-"), ElementsAre(testing::StartsWith("r")));
}

TEST_F(WholeClusterTest, AHeadKeepsOffTheNodesThatItsGangNeeds) {
  // The workers need every core of theirs, and the head tolerates being anywhere.
  plane().remove("/api/v1/nodes/cpu");
  for (const char* name : {"r0-0", "r0-1"}) plane().create(gpu_node(name, 8, "rack=r0", 1));
  start_both();
  launch(whole_cluster("a", "", Json::Array(1, worker_group("g", 2, 8, kOneRack))));
  EXPECT_TRUE(comes_to_wait("a-head", "room that its own workers need"));
  plane().create(gpu_node("r1-0", 8, "rack=r1"));
  ASSERT_TRUE(comes_to_bind("a-", 3));
  EXPECT_EQ(plane().node_of("a-head"), "r1-0");
}

TEST_F(WholeClusterTest, AGangGoesToItsHeadsDomain) {
  add_racks(3, 2);
  start(kConfig);
  for (const char* rack : {"r2", "r0"}) {
    const Json cluster = create_ray_cluster(plane(), rack, "replicas: 2");
    plane().create(head_of(cluster, fmt::format("{}-0", rack)));
    add_workers(cluster, 0, 2);
    ASSERT_TRUE(comes_to_bind(fmt::format("{}-w", rack), 2));
    EXPECT_THAT(racks_of(rack), ElementsAre(rack));
  }
}

TEST_F(WholeClusterTest, AGroupThatScalesFromZeroStartsAtItsGangSize) {
  add_racks(1, 4);
  start_both();
  const Json cluster =
      add_cluster("a", "{minReplicas: 0, replicas: 0, maxReplicas: 9}", "enableInTreeAutoscaling: true");
  add_workers(cluster, 0, 2, "gang-size=3");
  EXPECT_TRUE(comes_to_wait("a-w1", "waiting for the rest of the gang to be created: 3 pods in all"));
  EXPECT_THAT(bound_pods(plane(), "a-w"), IsEmpty());
  add_workers(cluster, 2, 3, "gang-size=3");
  EXPECT_TRUE(comes_to_bind("a-w", 3));
  add_workers(cluster, 3, 4, "gang-size=3");
  EXPECT_TRUE(comes_to_bind("a-w", 4));
}

TEST_F(WholeClusterTest, AWebhookOutageCannotDropTheRule) {
  start_webhook();
  const std::vector<Json> whole = submit(rival("a"));
  const std::vector<Json> plain = submit(whole_cluster("b", "", Json::Array(1, worker_group("g", 1, 8))));
  webhook_->kill();
  EXPECT_THAT(plane().try_create(whole[0]).message(), HasSubstr("placed-pods.rayberth.io"));
  EXPECT_THAT(plane().try_create(rival("c")).message(), HasSubstr("whole-rayclusters.rayberth.io"));
  const std::string clusters = "/apis/ray.io/v1/namespaces/default/rayclusters/";
  EXPECT_THAT(plane()
                  .send("PATCH", clusters + "b", yaml("metadata: {annotations: {rayberth.io/gang: 'true'}}"))
                  .message(),
              HasSubstr("whole-rayclusters.rayberth.io"));
  // What has no such rule to lose goes on as ever.
  EXPECT_EQ(plane().try_create(plain[0]).status, 201);
  EXPECT_EQ(plane().try_create(rival("d", "gang=false")).status, 201);
  EXPECT_EQ(plane().send("PATCH", clusters + "a", yaml("spec: {suspend: true}")).status, 200);
}

TEST_F(WholeClusterTest, AnExtenderKilledAtAnyPhaseEndsWithOneClusterWholeAndItsRivalWithNothing) {
  add_two_kinds();
  FaultProxy proxy(plane());
  start_both(kConfig, plane().kubeconfig_through(proxy.port()));
  // The request at which it dies, after how many of those have passed.
  const std::vector<std::tuple<std::string, std::string, int>> phases = {
      {"gathering", "", 0},
      {"waiting", "", 0},
      {"held", "nominatedNodeName\":\"", 2},
      {"rehearsing", "/binding?dryRun", 2},
      {"opening", "/binding ", 0},
      {"binding", "/binding ", 3},
      {"running", "", 0}};
  for (const auto& [name, request_part, passing] : phases) {
    SCOPED_TRACE(name);
    if (name == "waiting") plane().create(gpu_pod("hog", 8, "", "spec: {nodeName: h-0}"));
    std::atomic<int> seen = 0;
    proxy.set_plan([&seen, part = request_part, passing](const std::string& request) {
      return !part.empty() && request.contains(part) && ++seen > passing
                 ? Fault{.reply = "HTTP", .ending = Fault::Ending::kStall}
                 : Fault();
    });
    const std::vector<Json> pods = submit(rival(name));
    plane().create_all({pods.begin(), pods.end() - 1});
    if (name != "gathering") plane().create(pods.back());
    EXPECT_TRUE(name != "gathering" || comes_to_wait(name + "-head", "waiting for the rest"));
    EXPECT_TRUE(name != "waiting" || comes_to_wait(name + "-head", "no room"));
    EXPECT_TRUE(name != "binding" || comes_to_bind(name, passing));
    EXPECT_TRUE(name != "running" || comes_to_bind(name, 5));
    EXPECT_TRUE(request_part.empty() || eventually([&] { return seen > passing; }));

    extender_->kill();
    proxy.set_plan({});
    if (name == "gathering") plane().create(pods.back());
    if (name == "waiting") finish("demo");
    launch(rival("x" + name));
    extender_->start();
    // Where none of it was bound, either may win.
    ASSERT_TRUE(comes_to_bind("", 5));
    EXPECT_THAT(bound_pods(plane(), name).size(), testing::AnyOf(0, 5));
    EXPECT_TRUE(holds_nothing());
    plane().remove("/api/v1/namespaces/default/pods");
  }
}

TEST_F(WholeClusterTest, AHalfBoundGangIsRecoveredEachTimeTheLeaseIsGained) {
  add_racks(1, 4);
  const std::string lease = "/apis/coordination.k8s.io/v1/namespaces/default/leases/ours";
  extender_
      .emplace("extender", Strings{"--kubeconfig", plane().file("kubeconfig"), "--lease", "default/ours"})
      .start();
  const Json config =
      merged(scheduler_config(extender_->port()), yaml(R"(leaderElection: {resourceNamespace: default,
    resourceName: ours, leaseDuration: 4s, renewDeadline: 3s, retryPeriod: 500ms})"));
  scheduler_ = plane().start_scheduler(config);
  ASSERT_THAT(node_for(gpu_pod("first", 0)), Not(IsEmpty()));
  for (const std::string name : {"a", "b"}) {
    scheduler_.reset();
    plane().patch(lease, yaml("spec: {holderIdentity: another-host_" + name + "}"));
    ASSERT_TRUE(comes_to_be("rayberth_leading", 0));
    // kube-scheduler will try these first.
    for (const char* single : {"single-0", "single-1"}) plane().create(gpu_pod(single, 8));
    const Json cluster = create_ray_cluster(plane(), name, "replicas: 4");
    plane().create(head_of(cluster, "cpu"));
    for (int i = 0; i < 4; ++i)
      plane().create(
          worker(cluster, i, kOneRack, i < 2 ? fmt::format("spec: {{nodeName: r0-{}}}", i) : "{}"));
    EXPECT_TRUE(consistently([&] { return metric("rayberth_reservations") == 0; }));
    scheduler_ = plane().start_scheduler(config);
    EXPECT_TRUE(comes_to_bind(name + "-w", 4));
    EXPECT_THAT(bound_pods(plane(), "single"), IsEmpty());
    scheduler_.reset();
    plane().remove("/api/v1/namespaces/default/pods");
  }
}

}  // namespace
}  // namespace rayberth
