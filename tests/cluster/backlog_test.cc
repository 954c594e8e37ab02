// Waiting gangs and their scheduling gates, with the real kube-scheduler.

#include "tests/cluster/rack_fixture.h"

namespace rayberth {
namespace {

class BacklogTest : public RackFixture {
 protected:
  // Five gangs of two, `g0` to `g4`, wait for two nodes that `hog-0` and `hog-1` fill.
  void pile_up() {
    add_racks(1, 2);
    for (int i = 0; i < 2; ++i)
      plane().create(gpu_pod(fmt::format("hog-{}", i), 8, "", fmt::format("spec: {{nodeName: r0-{}}}", i)));
    start_both("queue: {visiblePods: 4}");
    for (int i = 0; i < 5; ++i) {
      const Json cluster = create_ray_cluster(plane(), fmt::format("g{}", i), "replicas: 2");
      plane().create(head_of(cluster, "cpu"));
      add_workers(cluster, 0, 2);
    }
    ASSERT_TRUE(gates_become(6));
  }
  static bool gates_become(size_t count) {
    return eventually([&] { return gated_pods().size() == count; });
  }
};

TEST_F(BacklogTest, OnAFullClusterEveryGangHasItsEventAndOnlyTheFirstAreShown) {
  pile_up();
  EXPECT_THAT(gated_pods(), ElementsAre("g2-w0", "g2-w1", "g3-w0", "g3-w1", "g4-w0", "g4-w1"));
  for (const char* pod : {"g0-w0", "g4-w1"})
    EXPECT_TRUE(plane().has_event(pod, "GroupWaiting: there is no room for the whole gang"));
  EXPECT_EQ(metric("rayberth_waiting_groups"), 5);
  EXPECT_EQ(metric("rayberth_gated_pods"), 6);
  // What a node autoscaler looks for.
  EXPECT_TRUE(comes_to_wait("g0-w0", "Insufficient nvidia.com/gpu"));
  EXPECT_THAT(run_rayberth({"explain", "g4-w0", "--kubeconfig", plane().file("kubeconfig")}).out,
              HasSubstr("there is no room for the whole gang"));

  finish("demo");
  for (int i = 0; i < 5; ++i) {
    ASSERT_TRUE(comes_to_bind(fmt::format("g{}-w", i), 2));
    finish(fmt::format("g{}", i));
  }
}

TEST_F(BacklogTest, AGateGoesWithItsRule) {
  pile_up();
  plane().patch(ControlPlane::pod_url("g4-w0"),
                yaml("metadata: {annotations: {rayberth.io/required-topology: null}}"));
  EXPECT_TRUE(eventually([] { return !has(gated_pods(), "g4-w0"); }));
}

TEST_F(BacklogTest, TheWebhookLiftsEveryGateOncePlacementIsOff) {
  pile_up();
  extender_->kill();
  start_webhook("placement: {enabled: false}");
  EXPECT_TRUE(gates_become(0));
}

TEST_F(BacklogTest, UngateLiftsOurGatesAndNoOthers) {
  pile_up();
  extender_->kill();
  plane().create(gpu_pod("theirs", 1, "",
                         "spec: {schedulingGates: [{name: example.com/hold}, {name: rayberth.io/queue}]}"));
  EXPECT_THAT(run_rayberth({"ungate", "--kubeconfig", plane().file("kubeconfig")}),
              testing::FieldsAre(0, HasSubstr("Lifted"), ""));
  EXPECT_THAT(gated_pods(), IsEmpty());
  EXPECT_THAT(decode_pod(plane().pod("theirs")).gates, ElementsAre("example.com/hold"));
}

TEST_F(BacklogTest, AGangThatAQuotaKeepsShortNeverReachesKubeScheduler) {
  add_racks(1, 32);
  start_both();
  const Json cluster = add_cluster("a", "replicas: 256");
  std::vector<Json> workers;
  for (int i = 0; i < 255; ++i) workers.push_back(worker(cluster, i, kOneRack, "{}", 1));
  plane().create_all(workers);
  EXPECT_TRUE(plane().has_event("a-w0", "waiting for the rest of the gang to be created: 256 pods in all"));
  EXPECT_EQ(node_for(gpu_pod("unrelated", 0, "", "spec: {nodeSelector: {kubernetes.io/hostname: cpu}}")),
            "cpu");
  // A slow creation looks like a small gang that is stuck, and that is shown.
  EXPECT_GE(gated_pods().size(), 255 - 64);
  plane().create(worker(cluster, 255, kOneRack, "{}", 1));
  EXPECT_TRUE(comes_to_bind("a-w", 256));
}

}  // namespace
}  // namespace rayberth
