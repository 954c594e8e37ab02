// The queue's promises, with the real kube-scheduler.

#include "tests/cluster/eviction_fixture.h"

namespace rayberth {
namespace {

constexpr const char* kEagerAndQuick = "{queue: {reserveAfterSeconds: 1}, groups: {coolDownSeconds: 1}}";

class StarvationTest : public EvictionFixture {
 protected:
  static std::string reserved_by(const std::string& pod) { return status_of(plane().pod(pod), "reserved"); }
};

TEST_F(StarvationTest, APodOfHalfANodeStartsUnderAStream) {
  add_racks(1, 2);
  start_both(kEagerAndQuick);
  int made = 0;
  const auto add_small = [&] { plane().create(gpu_pod(fmt::format("small-{:04}", made++), 1)); };
  while (made < 16) add_small();
  ASSERT_TRUE(comes_to_bind("small", 16));
  plane().create(gpu_pod("half", 4));
  ASSERT_TRUE(eventually([] { return !reserved_by("half").empty(); }));
  for (int i = 0; i < 16 && bound_pods(plane(), "half").empty(); ++i) {
    add_small();
    plane().remove_pod(fmt::format("small-{:04}", i % 2 == 0 ? i / 2 : 15 - (i / 2)));
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
  }
  EXPECT_TRUE(comes_to_bind("half", 1));
  EXPECT_TRUE(eventually([] { return reserved_by("half").empty(); }));
}

TEST_F(StarvationTest, AGangThatIsRuledOutOnEmptyNodesKeepsNoneOfThem) {
  add_racks(1, 4);
  start_both(kEagerAndQuick);
  add_gang("a", 4,
           "spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: "
           "rack, labelSelector: {matchLabels: {app: absent}}}]}}}");
  ASSERT_TRUE(plane().has_event("a-w0", "kube-scheduler rules out the nodes"));
  node_for(gpu_pod("first", 1));
  ASSERT_TRUE(consistently([&] { return metric("rayberth_gpus_reserved_idle") == 0; }));
  for (int i = 0; i < 3; ++i) node_for(gpu_pod(fmt::format("whole-{}", i), 8));
}

TEST_F(StarvationTest, RoomThatWaitsForASlowVictimIsOpenToAHigherPriorityAndToBackfill) {
  add_racks(1, 3);
  occupy("r0-0", "spec: {terminationGracePeriodSeconds: 2592000}");
  start_both(kEagerAndQuick);
  add_gang("a", 3, "spec: {priorityClassName: middle}");
  ASSERT_THAT(final_victims(1), ElementsAre("on-r0-0"));
  plane().create(gpu_pod("silent", 1));
  node_for(gpu_pod("short", 1, "max-runtime=1h"));
  node_for(gpu_pod("urgent", 8, "", kHigh));
  EXPECT_THAT(victims(), ElementsAre("on-r0-0"));
}

TEST_F(StarvationTest, AGatedPodOfAHighPriorityPreemptsThoughTheOneBeforeItCannot) {
  add_racks(1, 1);
  occupy("r0-0");
  start_both("queue: {visiblePods: 4}");
  for (int i = 0; i < 6; ++i) plane().create(gpu_pod(fmt::format("old-{}", i), 8));
  ASSERT_TRUE(comes_to_wait("old-0", "nodes are available"));
  const Json gated = merged(yaml(kHigh), yaml("spec: {schedulingGates: [{name: rayberth.io/queue}]}"));
  plane().create(gpu_pod("huge", 9, "", to_json(gated)));
  plane().create(gpu_pod("second", 8, "", to_json(gated)));
  EXPECT_THAT(final_victims(1), ElementsAre("on-r0-0"));
  let_them_go();
  EXPECT_TRUE(comes_to_bind("second", 1));
}

TEST_F(StarvationTest, TheLimitOnHoldsLetsNoOtherNamespacePass) {
  add_racks(8, 2);
  plane().try_create(yaml("{apiVersion: v1, kind: Namespace, metadata: {name: late}}"));
  plane().try_create(
      yaml("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: late}}"));
  start_webhook();
  for (int i = 0; i < 9; ++i) add_gang(fmt::format("g{}", i), 2);
  plane().create(gpu_pod("late", 8, "", "metadata: {namespace: late}"));
  start("groups: {holdsPerNamespace: 2}");
  EXPECT_TRUE(comes_to_bind("g", 9 + 16));
  EXPECT_THAT(victims(), IsEmpty());
  const std::string url = "/api/v1/namespaces/late/pods/late";
  EXPECT_TRUE(plane().get(url)["spec"]["nodeName"].is_null());
  EXPECT_EQ(metric("rayberth_evictions_total{cause=\"priority\"}"), 0);
  plane().remove(url);
}

TEST_F(StarvationTest, AHeadGoesAfterItsWorkersThoughTheLeaderHasChanged) {
  add_racks(1, 1);
  add_running_gang("old", "r0-0", Json::Object(),
                   "metadata: {annotations: {rayberth.io/drain-seconds: '60'}}");
  const Json whole = yaml("metadata: {annotations: {rayberth.io/gang: 'true'}}");
  plane().patch("/apis/ray.io/v1/namespaces/default/rayclusters/old", whole);
  start(kConfig);
  add_gang("a", 1);
  ASSERT_THAT(final_victims(1), ElementsAre("old-w0"));
  scheduler_.reset();
  start(kConfig);
  EXPECT_THAT(final_victims(1), ElementsAre("old-w0"));
  let_them_go();
  EXPECT_THAT(final_victims(1), ElementsAre("old-head"));
  EXPECT_TRUE(plane().has_event("old-head", "EvictedForPriority: evicted for raycluster default/a"));
  EXPECT_TRUE(comes_to_bind("a-w", 1));
}

TEST_F(StarvationTest, AMarkOnAHeadWhoseWorkersRunIsTakenOff) {
  add_racks(1, 1);
  add_running_gang("old", "r0-0", Json::Object(),
                   "metadata: {annotations: {rayberth.io/drain-seconds: '60'}}");
  plane().patch(ControlPlane::pod_url("old-head"),
                yaml("metadata: {annotations: {status.rayberth.io/eviction: 'EvictedForPriority: stale'}}"));
  start(kConfig);
  EXPECT_TRUE(eventually([] { return status_of(plane().pod("old-head"), "eviction").empty(); }));
  EXPECT_THAT(final_victims(0), IsEmpty());
}

}  // namespace
}  // namespace rayberth
