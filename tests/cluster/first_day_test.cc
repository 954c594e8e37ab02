// The settings with which an administrator lets rayberth evict step by step, and what `status` says
// meanwhile.

#include "tests/cluster/ray_job_fixture.h"

namespace rayberth {
namespace {

using FirstDayTest = RayJobFixture;

TEST_F(FirstDayTest, InReportModeNobodyIsEvictedAndAllSayWhoWouldHaveBeen) {
  add_racks(1, 3);
  occupy("r0-0", "{}", "max-runtime=1s");
  occupy("r0-1", kHigh, "drain-seconds=30");
  start_both("{queue: {reserveAfterSeconds: 0}, eviction: {mode: report, overrunGrace: 0}}");
  submit_job("low", 1);
  ASSERT_TRUE(comes_to_run("low"));
  add_gang("patient", 1, "{}");
  EXPECT_TRUE(plane().has_event(
      "on-r0-0", "WouldBeEvicted: eviction.mode is report, or else: evicted for raycluster default/patient"));
  EXPECT_TRUE(plane().has_event("patient", "WouldEvict") && plane().has_event("patient", "GroupReserving"));
  plane().create(gpu_pod("single", 8, "",
                         "spec: {priorityClassName: high, nodeSelector: {kubernetes.io/hostname: r0-2}}"));
  EXPECT_TRUE(plane().has_event("low", "or else: evicted for pod default/single"));
  plane().patch(
      "/api/v1/nodes/r0-1/status",
      yaml(
          "status: {conditions: [{type: PreemptionScheduled, status: 'True', message: Preempt Scheduled}]}"));
  EXPECT_TRUE(plane().has_event("on-r0-1", "WouldBeEvicted"));

  EXPECT_EQ(queued("single")["wouldEvict"].at(0)["job"].str(), "rayjob/low");
  EXPECT_THAT(ask({"status"}).out,
              HasSubstr("raycluster/patient in default would evict pod/on-r0-0 in default"));
  EXPECT_THAT(final_victims(0), IsEmpty());
  EXPECT_THAT(closed_nodes(), IsEmpty());
  EXPECT_FALSE(is_suspended("low"));
  EXPECT_EQ(metric("rayberth_evictions_total"), 0);
  EXPECT_EQ(metric("rayberth_would_evict_total"), 5);
  EXPECT_EQ(metric("rayberth_would_evict_total{cause=\"overrun\""), 1);
}

TEST_F(FirstDayTest, VictimsAreOnlyInTheNamedNamespaces) {
  add_racks(1, 2);
  plane().try_create(yaml("{apiVersion: v1, kind: Namespace, metadata: {name: pilot-a}}"));
  occupy("r0-0");
  occupy("r0-1", "{metadata: {namespace: pilot-a}, spec: {priorityClassName: middle}}");
  start_both("eviction: {namespaces: [pilot-*]}");
  add_gang("a", 1);
  add_gang("b", 1);
  plane().create(gpu_pod("single", 8, "", kHigh));
  EXPECT_TRUE(comes_to_wait("single", "nodes are available"));
  EXPECT_THAT(final_victims(1), ElementsAre("on-r0-1"));
  plane().remove("/api/v1/namespaces/pilot-a/pods/on-r0-1");
}

TEST_F(FirstDayTest, AYoungJobIsEvictedOnlyOnceItsProtectionHasEnded) {
  add_racks(1, 2);
  start_both("eviction: {protectFor: 6s}");
  for (const char* node : {"r0-0", "r0-1"}) occupy(node);
  const Time started = decode_time(plane().pod("on-r0-0")["metadata"]["creationTimestamp"]);
  add_gang("a", 1);
  plane().create(gpu_pod("single", 8, "", kHigh));
  ASSERT_TRUE(eventually([] { return !victims().empty(); }));
  EXPECT_GE(std::chrono::system_clock::now(), started + std::chrono::seconds(6));
  EXPECT_THAT(final_victims(2), testing::SizeIs(2));
}

TEST_F(FirstDayTest, AFinishedJobsWorkersGoToAnyoneAfterTheDelayAndItsHeadStays) {
  add_racks(1, 2);
  const auto finished = [](const std::string& name, std::chrono::seconds in) {
    const std::string end = format_timestamp(std::chrono::system_clock::now() + in);
    return add_owner("RayJob", name,
                     fmt::format("status: {{jobDeploymentStatus: Complete, endTime: '{}'}}", end));
  };
  start_both("eviction: {reclaimFinishedAfter: 5s}");
  add_running_gang("done", "r0-0", finished("done", {}), kHigh);
  add_running_gang("just", "r0-1", finished("just", std::chrono::hours(1)), kHigh);
  EXPECT_THAT(ask({"explain", "rayjob/done"}),
              testing::FieldsAre(0, "rayjob/done has ended, and still holds 8 GPUs.\n", ""));
  plane().create(gpu_pod("single", 8));
  add_gang("a", 1, "{}");
  ASSERT_TRUE(eventually([] { return !victims().empty(); }));
  EXPECT_GE(std::chrono::system_clock::now(),
            decode_time(job("done")["status"]["endTime"]) + std::chrono::seconds(5));
  EXPECT_THAT(final_victims(1), ElementsAre("done-w0"));
  EXPECT_TRUE(plane().has_event("done", "EvictedAsFinished"));
  let_them_go();
  EXPECT_TRUE(comes_to_bind("single", 1));
}

TEST_F(FirstDayTest, StatusAndExplainKnowAPendingSubmitterAndADeadlineThatWillPass) {
  add_racks(1, 1);
  start_both(kEagerQueue);
  submit_job("etl", 1, "gang=true;max-runtime=3h", "spec: {submissionMode: HTTPMode}");
  ASSERT_TRUE(comes_to_run("etl"));
  plane().create(
      yaml("{apiVersion: v1, kind: Pod, metadata: {name: etl-x, ownerReferences: [{apiVersion: batch/v1, "
           "kind: Job, name: etl, uid: u, controller: true}]}, "
           "spec: {containers: [{name: c, image: ray, resources: {limits: {cpu: 100}}}]}}"));
  submit_job("late", 1, "gang=true", "spec: {activeDeadlineSeconds: 3600}");
  submit_job("timely", 1, "gang=true", "spec: {activeDeadlineSeconds: 86400}");
  ASSERT_TRUE(comes_to_tell("late", "GroupWaiting") && comes_to_tell("timely", "GroupWaiting"));
  EXPECT_THAT(
      ask({"explain", "rayjob/etl"}),
      testing::FieldsAre(
          1, HasSubstr("holds 8 GPUs and is not submitted, since its submitter etl-x is pending"), ""));
  EXPECT_THAT(ask({"explain", "rayjob/late"}).out, HasSubstr("rayjob/late fails at its deadline"));
  const Json report = status();
  Strings notices;
  for (const Json& notice : report["notices"].items())
    notices.push_back(notice["job"].str() + ' ' + notice["reason"].str());
  EXPECT_THAT(notices, ElementsAre("rayjob/etl submitter_pending", "rayjob/late misses_deadline"));
}

TEST_F(FirstDayTest, TheySayWhenNoExtenderIsRunning) {
  const char* const sentence = "No extender is running";
  add_racks(1, 1);
  occupy("r0-0");
  start_webhook();
  submit_job("j", 1);
  ASSERT_TRUE(until([&] { return ask({"status"}).out.starts_with(sentence); }));
  EXPECT_THAT(ask({"explain", "rayjob/j"}).out, HasSubstr(sentence));
  start();
  EXPECT_TRUE(until([&] { return status()["extenderProblem"].str().empty(); }));

  plane().create(yaml(
      "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: rayberth-scheduler}, "
      "spec: {holderIdentity: gone, leaseDurationSeconds: 15, renewTime: '2020-01-01T00:00:00.000000Z'}}"));
  EXPECT_THAT(status()["extenderProblem"].str(), HasSubstr("has run out"));
  plane().remove("/apis/coordination.k8s.io/v1/namespaces/default/leases/rayberth-scheduler");
}

}  // namespace
}  // namespace rayberth
