// An evicted RayJob runs again.

#include "tests/cluster/ray_job_fixture.h"

namespace rayberth {
namespace {

class RequeueTest : public RayJobFixture {
 protected:
  void TearDown() override {
    plane().remove("/apis/policy/v1/namespaces/default/poddisruptionbudgets");
    RayJobFixture::TearDown();
  }
  static void expect_untouched(const std::string& name) {
    const Json read = job(name);
    EXPECT_EQ(read["status"]["failed"].integer(), 0);
    EXPECT_FALSE(read["spec"]["suspend"].boolean());
    EXPECT_TRUE(read["metadata"]["annotations"][kRequeueStatus].is_null());
  }
};

TEST_F(RequeueTest, InEverySubmissionModeAVictimRunsAgainAndItsJobTellsTheStory) {
  add_racks(1, 1);
  start_both(kEagerQueue);
  for (const std::string mode : {"K8sJobMode", "HTTPMode", "SidecarMode"}) {
    const std::string name = lower(mode);
    submit_job(name, 1, "gang=true", fmt::format("spec: {{submissionMode: {}, backoffLimit: 1}}", mode));
    ASSERT_TRUE(comes_to_run(name));
    add_gang("for-" + name, 1);
    ASSERT_TRUE(comes_to_start("for-" + name + "-w"));
    ASSERT_TRUE(comes_to_tell(name, "GroupReserving"));
    finish("for-" + name);
    ASSERT_TRUE(comes_to_run(name, 2));
    expect_untouched(name);
    EXPECT_TRUE(eventually([&] {
      return std::ranges::count_if(plane().events_of(name), [](const std::string& event) {
               return event.starts_with("Started");
             }) == 2;
    }));
    EXPECT_THAT(plane().kubectl({"describe", "rayjob", name}).out,
                AllOf(HasSubstr("GroupWaiting"), HasSubstr("reserving 2 nodes"),
                      HasSubstr("started with 2 pods on 2 nodes"),
                      HasSubstr("evicted for raycluster default/for-" + name), HasSubstr("Requeued")));
    plane().remove(path_of(name));
    plane().remove("/apis/ray.io/v1/namespaces/default/rayclusters/" + name + "-2");
  }
  EXPECT_EQ(metric("rayberth_requeues_total"), 3);
  EXPECT_EQ(metric("rayberth_evictions_total"), 7);
}

TEST_F(RequeueTest, TheVictimOfASinglePodRunsAgainAndKeepsItsPlace) {
  add_racks(1, 1);
  start_both(kEagerQueue);
  submit_job("low", 1, "max-runtime=48h");
  ASSERT_TRUE(comes_to_run("low"));
  ASSERT_TRUE(always([] { return stage_of("low") == "Running"; }));
  submit_job("younger", 1);
  ASSERT_TRUE(comes_to_tell("younger", "GroupReserving"));
  plane().create(gpu_pod("single", 8, "", kHigh));
  ASSERT_TRUE(comes_to_start("single"));
  ASSERT_TRUE(comes_to_tell("low", "waits: no node has room"));
  plane().remove_pod("single");
  EXPECT_TRUE(comes_to_run("low", 2));
  expect_untouched("low");
}

TEST_F(RequeueTest, AnOverrunnerGoesToTheBackAndIsNotEvictedForThatLimitAgain) {
  add_racks(1, 1);
  start_both(kEagerQueue);
  submit_job("long", 1, "gang=true;max-runtime=2s");
  ASSERT_TRUE(comes_to_run("long"));
  add_gang("a", 1, "{}");
  add_gang("b", 1, "{}");
  ASSERT_TRUE(comes_to_start("a-w"));
  ASSERT_TRUE(comes_to_tell("long", "that limit no longer counts") && comes_to_tell("long", "GroupWaiting"));
  EXPECT_TRUE(queued("long")["limitSeconds"].is_null());
  finish("a");
  ASSERT_TRUE(comes_to_start("b-w"));
  finish("b");
  ASSERT_TRUE(comes_to_run("long", 2));
  add_gang("c", 1, "{}");
  ASSERT_TRUE(plane().has_event("c-w0", "GroupReserving"));
  for (int i = 0; i < 2; ++i) EXPECT_TRUE(always([] { return bound_pods(plane(), "c-w").empty(); }));
  plane().patch(path_of("long"), yaml("metadata: {annotations: {rayberth.io/max-runtime: 3s}}"));
  EXPECT_TRUE(comes_to_start("c-w"));
  EXPECT_EQ(job("long")["status"]["failed"].integer(), 0);
}

TEST_F(RequeueTest, AMoveThatStopsTheHeadIsARequeue) {
  add_racks(2, 2);
  start_both();
  kuberay_.survives_losses = true;
  submit_job("j", 2, "required-topology=rack;move-after=1s", "spec: {submissionMode: SidecarMode}");
  ASSERT_TRUE(comes_to_run("j"));
  const std::string rack = *racks_of("j-1-").begin();
  const std::string lost =
      plane().node_of("j-1-g-worker-0") == plane().node_of("j-1-head") ? "j-1-g-worker-1" : "j-1-g-worker-0";
  plane().remove("/api/v1/nodes/" + plane().node_of(lost));
  plane().remove_pod(lost);
  ASSERT_TRUE(comes_to_run("j", 2));
  EXPECT_THAT(racks_of("j-2-"), ElementsAre(Not(rack)));
  EXPECT_TRUE(plane().has_event("j", "EvictedForMove"));
  expect_untouched("j");
}

TEST_F(RequeueTest, ABudgetOnAnyOfItsPodsKeepsAJobFromBeingSuspended) {
  add_racks(1, 1);
  start_both();
  submit_job("low", 1, "", "{}", "gang=true");
  ASSERT_TRUE(comes_to_run("low"));
  plane().patch(ControlPlane::pod_url("low-1-submitter"), yaml("metadata: {labels: {kept: 'true'}}"));
  plane().patch(ControlPlane::pod_url("low-1-submitter") + "/status", yaml("status: {phase: Running}"));
  plane().create(
      yaml("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: {maxUnavailable: "
           "0, selector: {matchLabels: {kept: 'true'}}}}"));
  add_gang("a", 1);
  plane().create(gpu_pod("single", 8, "", kHigh));
  EXPECT_TRUE(evicts_nobody("a-w0") && evicts_nobody("single"));
  EXPECT_FALSE(is_suspended("low"));
  plane().remove("/apis/policy/v1/namespaces/default/poddisruptionbudgets/b");
  EXPECT_TRUE(comes_to_tell("low", "Requeued"));
}

TEST_F(RequeueTest, ShrinkingAJobToItsMinimumIsNoRequeue) {
  add_racks(1, 2);
  start_both();
  Json elastic =
      ray_job("low", "gang=true",
              Json::Array(1, merged(worker_group("g", 2, 8), yaml("{minReplicas: 1, maxReplicas: 2}"))),
              "spec: {rayClusterSpec: {enableInTreeAutoscaling: true}}");
  plane().create(elastic);
  ASSERT_TRUE(comes_to_run("low"));
  add_gang("a", 1);
  EXPECT_THAT(final_victims(1), ElementsAre(HasSubstr("low-1-g-worker")));
  expect_untouched("low");
}

TEST_F(RequeueTest, AJobThatWouldFailGoesLastAndIsNeverSuspended) {
  add_racks(1, 4);
  start_both();
  submit_job("old", 1);
  // It runs for a while first, and so has more work to lose than the others.
  ASSERT_TRUE(comes_to_run("old") && always([&] { return stage_of("old") == "Running"; }));
  const StringMap fragile = {{"keeps", "spec: {shutdownAfterJobFinishes: false}"},
                             {"declines", "metadata: {annotations: {rayberth.io/requeue: 'false'}}"},
                             {"kueues", "metadata: {labels: {kueue.x-k8s.io/queue-name: q}}"}};
  for (const auto& [name, extra] : fragile) {
    submit_job(name, 1, "gang=true", extra);
    ASSERT_TRUE(comes_to_run(name));
  }
  add_gang("a", 1);
  ASSERT_TRUE(comes_to_tell("old", "Requeued") && comes_to_start("a-w"));
  for (const auto& [name, extra] : fragile) EXPECT_EQ(stage_of(name), "Running");
  add_gang("b", 3);
  ASSERT_THAT(final_victims(6), testing::SizeIs(6));
  for (const auto& [name, extra] : fragile) {
    EXPECT_TRUE(job(name)["spec"]["suspend"].is_null());
    EXPECT_TRUE(plane().has_event(name, "it is not requeued, and may fail"));
  }
}

}  // namespace
}  // namespace rayberth
