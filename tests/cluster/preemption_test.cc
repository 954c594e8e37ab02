// Evictions, with the real kube-scheduler and Eviction API.

#include "tests/cluster/eviction_fixture.h"

namespace rayberth {
namespace {

class PreemptionTest : public EvictionFixture {
 protected:
  void SetUp() override {
    EvictionFixture::SetUp();
    add_racks(2, 2);
    start_both();
  }

  // With pods named `on-NODE`, and labelled with the rack.
  static void fill(const std::string& rack, std::string_view extra = "{}") {
    for (const char* index : {"-0", "-1"}) {
      const std::string name = "on-" + rack + index;
      plane().create(merged(
          gpu_pod(
              name, 8, "",
              fmt::format("{{metadata: {{labels: {{app: {0}}}}}, spec: {{nodeName: {0}{1}}}}}", rack, index)),
          yaml(extra)));
      plane().patch(ControlPlane::pod_url(name) + "/status",
                    yaml("status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}"));
    }
  }
};

TEST_F(PreemptionTest, AGangFreesTheCheapestRackOnceHoweverSlowItsVictimsAndQuickTheirReplacements) {
  fill("r0", "spec: {priorityClassName: middle}");
  fill("r1");
  add_gang("a", 2);
  ASSERT_THAT(final_victims(2), ElementsAre("on-r1-0", "on-r1-1"));
  EXPECT_TRUE(plane().has_event("on-r1-0", "EvictedForPriority: evicted for raycluster default/a, because"));
  EXPECT_TRUE(plane().has_event("a-w0", "GroupEvicting: evicting 2 pods, to start raycluster default/a on"));
  for (const char* name : {"again-0", "again-1"}) plane().create(gpu_pod(name, 8));
  plane().remove_pod("on-r1-0");
  EXPECT_TRUE(comes_to_wait("again-0", "untolerated taint"));
  EXPECT_EQ(metric(R"(rayberth_evictions_total{cause="priority"})"), 2);
  extender_->start();
  EXPECT_THAT(final_victims(1), ElementsAre("on-r1-1"));
  let_them_go();
  ASSERT_TRUE(comes_to_bind("a-w", 2));
  EXPECT_THAT(bound_pods(plane(), "again"), IsEmpty());
  EXPECT_EQ(metric("rayberth_evictions_total"), 0);
}

TEST_F(PreemptionTest, ADisruptionBudgetIsRespected) {
  fill("r0", "spec: {priorityClassName: high}");
  fill("r1");
  plane().create(
      yaml("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: {minAvailable: 1, "
           "selector: {matchLabels: {app: r1}}}}"));
  const std::string path = "/apis/policy/v1/namespaces/default/poddisruptionbudgets/b";
  const auto allow = [&](int count) {
    plane().patch(path + "/status",
                  yaml(fmt::format("status: {{observedGeneration: 1, disruptionsAllowed: {}}}", count)));
  };
  allow(1);
  add_gang("a", 2);
  ASSERT_TRUE(comes_to_wait("a-w1", "Insufficient"));
  EXPECT_THAT(final_victims(0), IsEmpty());
  allow(2);
  EXPECT_THAT(final_victims(2), ElementsAre("on-r1-0", "on-r1-1"));
  plane().remove(path);
}

TEST_F(PreemptionTest, NothingIsEvictedUnlessTheGangThenStarts) {
  fill("r0");
  fill("r1");
  add_gang("polite", 2, "spec: {priorityClassName: polite}");
  add_gang("large", 3);
  add_gang(
      "diskless", 2,
      "spec: {priorityClassName: high, volumes: [{name: v, persistentVolumeClaim: {claimName: absent}}]}");
  const Json short_of_one = add_cluster("short", "replicas: 2");
  plane().create(worker(short_of_one, 0, kOneRack, kHigh));
  ASSERT_TRUE(comes_to_wait("diskless-w1", "not found"));
  ASSERT_TRUE(comes_to_wait("short-w0", "Insufficient"));
  EXPECT_THAT(final_victims(0), IsEmpty());
}

TEST_F(PreemptionTest, AVictimGangGoesWholeWithItsHead) {
  launch(whole_cluster("v", "gang=true", Json::Array(1, worker_group("g", 3, 8))));
  ASSERT_TRUE(comes_to_bind("v-", 4));
  add_gang("a", 2);
  EXPECT_THAT(final_victims(4), testing::SizeIs(4));
  let_them_go();
  EXPECT_TRUE(comes_to_bind("a-w", 2));
}

TEST_F(PreemptionTest, ASinglePodKeepsTheRoomThatItHasFreed) {
  fill("r0", "spec: {priorityClassName: high}");
  plane().create(gpu_pod("on-r1-1", 8, "", "spec: {nodeName: r1-1, priorityClassName: high}"));
  for (const char* name : {"half-0", "half-1"})
    plane().create(gpu_pod(name, 4, "", "spec: {nodeName: r1-0}"));
  plane().create(gpu_pod("p", 8, "", kHigh));
  ASSERT_THAT(final_victims(2), ElementsAre("half-0", "half-1"));
  EXPECT_TRUE(plane().has_event("half-0", "evicted for pod default/p"));
  plane().remove_pod("half-0");
  plane().create(gpu_pod("again", 4));
  const Json rival = add_cluster("rival", "replicas: 2");
  for (int i = 0; i < 2; ++i) plane().create(worker(rival, i, kOneRack, "{}", 2));
  EXPECT_TRUE(stays_unbound("again") && stays_unbound("rival-w"));
  let_them_go();
  EXPECT_TRUE(comes_to_bind("p", 1));
}

}  // namespace
}  // namespace rayberth
