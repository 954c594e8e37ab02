// Broken nodes and maintenance, with the real kube-scheduler. The test plays the kubelets.

#include "tests/cluster/batch_fixture.h"
#include "tests/cluster/browser.h"

namespace rayberth {
namespace {

constexpr const char* kRejected = "status: {phase: Failed, reason: UnexpectedAdmissionError}";
constexpr const char* kMissingGpu = "status: {conditions: [{type: GPUMissing, status: 'True'}]}";

class HealthTest : public BatchFixture {
 protected:
  static void report(const std::string& node, std::string_view status) {
    plane().patch("/api/v1/nodes/" + node + "/status", yaml(status));
  }
  static void tell(const std::string& pod, std::string_view status) {
    plane().patch(ControlPlane::pod_url(pod) + "/status", yaml(status));
  }
  static void plan_maintenance(const std::string& node, const std::string& time) {
    plane().kubectl({"annotate", "--overwrite", "node", node, "rayberth.io/maintenance-at=" + time});
  }
  static std::string in(std::chrono::seconds time) {
    return format_timestamp(std::chrono::system_clock::now() + time);
  }
  double troubled(const std::string& state) {
    double gpus = 0;
    for (const std::string& series : extender_->series()) {
      if (series.starts_with("rayberth_gpus_troubled") && series.contains("state=\"" + state))
        gpus += metric(series);
    }
    return gpus;
  }
};

TEST_F(HealthTest, AJobStartsWithinThreeTriesBesideAKubeletThatRejectsPodsAndThatOutlastsARestart) {
  add_racks(1, 4);
  start_both();
  submit_job("train", 2);
  int tries = 1;
  ASSERT_TRUE(until([&] {
    for (const auto& [pod, node] : running("train")) {
      if (node != "r0-0") continue;
      ++tries;
      tell(pod, kRejected);
      plane().remove_pod(pod);
    }
    return tries > 1 && running("train-1-g").size() == 2;
  }));
  EXPECT_LE(tries, 3);
  EXPECT_TRUE(plane().has_event("r0-0", "NodeQuarantined"));
  EXPECT_THAT(plane().kubectl({"describe", "node", "r0-0"}).out, HasSubstr("UnexpectedAdmissionError"));
  EXPECT_EQ(troubled("quarantined"), 8);
  ASSERT_TRUE(eventually([&] { return status()["total"]["quarantinedGpus"].integer() == 8; }));
  EXPECT_THAT(ask({"status"}).out, HasSubstr("Node r0-0 is quarantined until"));

  extender_->start();
  node_for(gpu_pod("first", 8));
  plane().create(gpu_pod("second", 8));
  ASSERT_TRUE(comes_to_wait("second", "quarantined"));
  plane().kubectl({"cordon", "r0-0"});
  plane().kubectl({"uncordon", "r0-0"});
  EXPECT_EQ(plane().bound_pod("second")["spec"]["nodeName"].str(), "r0-0");
  EXPECT_TRUE(plane().has_event("r0-0", "NodeCleared"));
}

TEST_F(HealthTest, ATenantWhosePodsFailOnPurposeClosesNoNode) {
  add_racks(1, 2);
  start_both();
  int made = 0;
  for (const char* end : {"status: {phase: Failed, containerStatuses: [{name: ray-worker, state: "
                          "{terminated: {exitCode: 1}}}]}",
                          "status: {phase: Failed, reason: TopologyAffinityError}",
                          "status: {phase: Failed, reason: Evicted}"}) {
    const std::string name = fmt::format("crash-{}", ++made);
    node_for(gpu_pod(name, 8));
    tell(name, end);
  }
  occupy("r0-0");
  tell("on-r0-0", kRejected);
  EXPECT_TRUE(consistently([&] { return troubled("quarantined") + troubled("suspect") == 0; }));
  add_gang("other", 2, "{}");
  EXPECT_TRUE(comes_to_bind("other-w", 2));
}

TEST_F(HealthTest, ASignClosesItsNodeAndEvictsNobodyButOneOnEveryNodeDoesNotStopTheCluster) {
  add_racks(1, 4);
  plane().create(gpu_pod("resident", 1, "drain-seconds=9", "spec: {nodeName: r0-0}"));
  report("r0-0", kMissingGpu);
  start_both();
  EXPECT_NE(node_for(gpu_pod("small", 1, "", "spec: {tolerations: [{operator: Exists}]}")), "r0-0");
  EXPECT_TRUE(plane().has_event("r0-0", "NodeUnhealthy: node r0-0 is unhealthy (condition GPUMissing)"));
  EXPECT_EQ(status()["total"]["unhealthyGpus"].integer(), 7);
  EXPECT_THAT(final_victims(0), IsEmpty());
  plane().remove("/api/v1/namespaces/default/pods");

  for (const char* node : {"cpu", "r0-1", "r0-2", "r0-3"}) report(node, kMissingGpu);
  add_gang("all", 4, "{}");
  EXPECT_TRUE(comes_to_bind("all-w", 4));
  EXPECT_TRUE(plane().has_event("r0-0", "too many nodes would be closed"));
}

TEST_F(HealthTest, AGangThatLosesANodeGetsAnotherInItsRackOrMoves) {
  const std::string rules = std::string(kOneRack) + ";move-after=1s";
  constexpr const char* kTolerant = "spec: {tolerations: [{operator: Exists}]}";
  add_racks(2, 3);
  start_both();
  const Json cluster = add_cluster("a", "replicas: 2");
  int made = 0;
  const auto add = [&] { plane().create(worker(cluster, made++, rules, kTolerant)); };
  const auto lose = [&](const std::string& pod, const char* status) {
    report(plane().node_of(pod), status);
    ASSERT_TRUE(
        eventually([&] { return metric(R"(rayberth_domain_gpus_free{domain="b/r0",level="rack"})") <= 8; }));
    plane().remove_pod(pod);
    add();
  };
  while (made < 2) add();
  ASSERT_TRUE(comes_to_bind("a-w", 2));
  lose("a-w1", "status: {conditions: [{type: Ready, status: Unknown}]}");
  EXPECT_EQ(plane().bound_pod("a-w2")["spec"]["nodeName"].str(), "r0-2");
  lose("a-w2", kMissingGpu);
  ASSERT_THAT(final_victims(1), ElementsAre("a-w0"));
  let_them_go();
  add();
  ASSERT_TRUE(comes_to_bind("a-w", 2));
  EXPECT_THAT(racks_of("a-w"), ElementsAre("r1"));
}

TEST_F(HealthTest, BeforeAMaintenanceOnlyJobsThatEndInTimeGoToThatRack) {
  add_racks(2, 2);
  occupy("r1-0");
  occupy("r1-1");
  for (const char* node : {"r0-0", "r0-1"}) plan_maintenance(node, in(std::chrono::hours(2)));
  start_both(kEagerQueue);
  plane().create(batch_job("long", 2, 8, "gang=true;max-runtime=3h"));
  plane().create(gpu_pod("silent", 1));
  ASSERT_TRUE(comes_to_wait("silent", "maintenance") &&
              comes_to_tell("long", "reserving 2 nodes (r1-0, r1-1)"));
  EXPECT_EQ(queued("long")["idleGpus"].at(0)["reason"].str(), "maintenance");
  EXPECT_THAT(ask({"explain", "silent"}).out, HasSubstr("max-runtime that ends before the maintenance"));
  plane().create(batch_job("short", 2, 4, "gang=true;max-runtime=1h"));
  ASSERT_TRUE(comes_to_have("short", 2));
  EXPECT_THAT(racks_of("short"), ElementsAre("r0"));
  EXPECT_TRUE(stays_unbound("long") && stays_unbound("silent"));
  EXPECT_EQ(status()["total"]["maintenanceGpus"].integer(), 16);
  EXPECT_EQ(troubled("maintenance"), 16);

  for (const char* node : {"r0-0", "r0-1"}) plan_maintenance(node, in(std::chrono::seconds(2)));
  ASSERT_TRUE(plane().has_event("r0-1", "is in maintenance since"));
  EXPECT_EQ(status()["total"]["leavingGpus"].integer(), 16);
  EXPECT_THAT(victims(), IsEmpty());
  plan_maintenance("r0-1", "tomorrow 02:00");
  EXPECT_TRUE(plane().has_event("r0-1", "InvalidMaintenanceTime"));
  EXPECT_EQ(status()["total"]["leavingGpus"].integer(), 8);
}

TEST_F(HealthTest, AGangWhoseImageCannotBePulledGivesItsRoomBackAndASlowPullIsLeftAlone) {
  const auto pull = [](const std::string& prefix, const char* reason) {
    for (const auto& [pod, node] : running(prefix))
      tell(pod,
           fmt::format("status: {{containerStatuses: [{{name: main, state: {{waiting: {{reason: {}}}}}}}]}}",
                       reason));
  };
  add_racks(1, 4);
  start_both("groups: {readyTimeout: 4s}");
  plane().create(batch_job("slow", 2, 8, "gang=true"));
  ASSERT_TRUE(comes_to_have("slow", 2));
  pull("slow", "ContainerCreating");
  plane().create(batch_job("typo", 2, 8, "gang=true", "spec: {template: {spec: {priorityClassName: high}}}"));
  ASSERT_TRUE(comes_to_have("typo", 2));
  pull("typo", "ImagePullBackOff");
  EXPECT_THAT(ask({"explain", "job/typo"}),
              testing::FieldsAre(1, HasSubstr("its image cannot be pulled"), ""));

  for (const char* name : {"next", "last"}) plane().create(plain_pod(name, 8, "gang-name=n;gang-size=2"));
  ASSERT_TRUE(comes_to_have("next", 1) && comes_to_tell("typo", "EvictedAsNeverStarted"));
  for (const char* name : {"next", "last"}) tell(name, "status: {phase: Running}");
  plane().create(plain_pod("later", 8, "pack=true"));
  ASSERT_TRUE(until([&] { return queued("typo")["reason"].str() == "never_started"; }));
  for (const char* name : {"next", "last"}) succeed(name);
  EXPECT_TRUE(comes_to_have("later", 1));
  EXPECT_THAT(running("slow"), testing::SizeIs(2));
  EXPECT_EQ(metric("rayberth_evictions_total"), 2);
  expect_no_retry_spent("typo");
}

TEST_F(HealthTest, AWithdrawnGpuIsUnhealthyAndThePageGivesEachCause) {
  add_racks(1, 3);
  report("r0-0", "status: {capacity: {nvidia.com/gpu: 8}, allocatable: {nvidia.com/gpu: 7}}");
  report("r0-1", kMissingGpu);
  plan_maintenance("r0-2", in(std::chrono::hours(2)));
  start_both();
  plane().create(gpu_pod("whole", 8));
  ASSERT_TRUE(comes_to_wait("whole", "nodes are available") && plane().has_event("r0-0", "GpusWithdrawn"));
  EXPECT_EQ(status()["total"]["gpus"].integer(), 24);
  EXPECT_EQ(status()["total"]["unhealthyGpus"].integer(), 9);
  EXPECT_THAT(to_json(queued("whole")["idleGpus"]),
              AllOf(HasSubstr("unhealthy"), Not(HasSubstr("scattered"))));
  EXPECT_EQ(troubled("withdrawn"), 1);

  Browser browser;
  browser.open("file://" + dir_.write("page.html", ask({"status", "-o", "html"}).out));
  EXPECT_EQ(browser.count("#map .gpu.unhealthy"), 9);
  EXPECT_THAT(browser.text("#notices"), HasSubstr("3 nodes need a look"));
  for (const auto& [node, cause] :
       StringMap{{"r0-0", "withdrawn"}, {"r0-1", "GPUMissing"}, {"r0-2", "maintenance at"}}) {
    browser.click("[data-node=" + node + ']');
    EXPECT_THAT(browser.text("#detail"), HasSubstr(cause));
  }
  EXPECT_THAT(browser.complaints(), IsEmpty());
}

}  // namespace
}  // namespace rayberth
