// The room that a job is clearing is closed to other schedulers, and no node stays closed.

#include <filesystem>

#include "kube/client/client.h"
#include "tests/cluster/eviction_fixture.h"

namespace rayberth {
namespace {

class ClosingTest : public EvictionFixture {
 protected:
  void TearDown() override {
    default_scheduler_.reset();
    controllers_.reset();
    plane().remove("/apis/apps/v1/namespaces/default/deployments");
    plane().remove("/apis/apps/v1/namespaces/default/replicasets");
    EvictionFixture::TearDown();
  }

  // Fills the racks with pods of one GPU, through the real controllers and the default scheduler.
  void deploy(int replicas) {
    controllers_ = plane().start_controllers("deployment,replicaset");
    default_scheduler_ = plane().start_scheduler();
    plane().create(
        yaml(fmt::format(R"({{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, spec: {{
      replicas: {}, selector: {{matchLabels: {{app: web}}}}, template: {{metadata: {{labels: {{app: web}}}},
      spec: {{containers: [{{name: c, image: web, resources: {{limits: {{nvidia.com/gpu: 1}}}}}}]}}}}}}}})",
                         replicas)));
    ASSERT_TRUE(comes_to_bind("web", replicas));
  }
  // Plays kubelets whose pods take two seconds to stop, and stop one by one. Returns how many were evicted.
  static size_t victims_until_bound(const std::string& prefix, size_t count) {
    std::map<std::string, std::chrono::steady_clock::time_point> stops;
    EXPECT_TRUE(eventually([&] {
      const auto now = std::chrono::steady_clock::now();
      const Strings terminating = victims();
      for (const std::string& name : terminating) stops.try_emplace(name, now + std::chrono::seconds(2));
      if (!terminating.empty() && now >= stops.at(terminating.front()))
        plane().remove_pod(terminating.front());
      return bound_pods(plane(), prefix).size() == count;
    }));
    return stops.size();
  }
  // Leaves a gang waiting for its one victim.
  void begin_evicting(const std::string& kubeconfig = "") {
    add_racks(1, 1);
    plane().patch("/api/v1/nodes/r0-0", yaml("spec: {taints: [{key: theirs, effect: PreferNoSchedule}]}"));
    occupy("r0-0");
    start_extender(kConfig, kubeconfig);
    scheduler_ = plane().start_scheduler(scheduler_config(extender_->port()));
    add_gang("a", 1);
    ASSERT_THAT(final_victims(1), ElementsAre("on-r0-0"));
    ASSERT_THAT(closed_nodes(), ElementsAre("r0-0"));
  }
  static void expect_only_their_taint() {
    EXPECT_EQ(plane().get("/api/v1/nodes/r0-0")["spec"]["taints"],
              yaml("[{key: theirs, effect: PreferNoSchedule}]"));
  }

  // Without the webhook, whose hooks nobody would answer.
  static void install(const std::string& chart) {
    const Exited outcome = plane().helm(
        {"upgrade", "--install", "rayberth", chart, "--create-namespace", "--set", "webhook.enabled=false"});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }
  // What `helm uninstall` does, with the test in the part of the Job's kubelet.
  void uninstall() const {
    const std::string hooks =
        plane().helm({"template", "rayberth", chart_, "--show-only", "templates/ungate.yaml"}).out;
    EXPECT_EQ(plane().helm({"uninstall", "rayberth", "--no-hooks"}).status, 0);
    ASSERT_EQ(plane().kubectl({"apply", "-f", "-"}, hooks).status, 0);
    const Json job = plane().get("/apis/batch/v1/namespaces/rayberth/jobs/rayberth-ungate");
    Strings arguments = job["spec"]["template"]["spec"]["containers"].at(0)["args"].strings();
    arguments.insert(arguments.end(), {"--kubeconfig", plane().kubeconfig_of("rayberth-ungate")});
    const Exited outcome = run_rayberth(arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    plane().kubectl({"delete", "--cascade=background", "-f", "-"}, hooks);
    EXPECT_THAT(plane()
                    .kubectl({"get",
                              "clusterroles,clusterrolebindings,validatingadmissionpolicies,"
                              "validatingadmissionpolicybindings",
                              "-o", "name"})
                    .out,
                Not(HasSubstr("rayberth")));
  }

  std::string chart_ = source_path("charts/rayberth");
  std::unique_ptr<Process> controllers_;
  std::unique_ptr<Process> default_scheduler_;
};

TEST_F(ClosingTest, AGangStartsAfterOneRoundOfEvictingADeployment) {
  add_racks(2, 2);
  deploy(32);
  start_both();
  add_gang("a", 2);
  EXPECT_EQ(victims_until_bound("a-w", 2), 16);
  EXPECT_EQ(metric("rayberth_evictions_total"), 16);
  EXPECT_EQ(metric("rayberth_reservation_intrusions_total"), 0);
  EXPECT_TRUE(comes_to_open());
  finish("a");
  EXPECT_TRUE(comes_to_bind("web", 32));
}

TEST_F(ClosingTest, ASinglePodStartsAfterOneRoundOfEvictingADeployment) {
  add_racks(1, 2);
  deploy(16);
  start_both();
  plane().create(gpu_pod("p", 8, "", kHigh));
  EXPECT_EQ(victims_until_bound("p", 1), 8);
  EXPECT_TRUE(comes_to_open());
}

TEST_F(ClosingTest, AfterACrashTheRoomStaysClosedWhileItIsNeededAndNoLonger) {
  begin_evicting();
  extender_->start();
  EXPECT_TRUE(consistently([] { return closed_nodes().size() == 1; }, std::chrono::seconds(8)));
  extender_->kill();
  finish("a");
  extender_->start();
  EXPECT_TRUE(comes_to_open());
  expect_only_their_taint();
}

TEST_F(ClosingTest, OurOtherPodsStillGetTheSpareRoomOfAClosedNode) {
  begin_evicting();
  EXPECT_EQ(node_for(gpu_pod("small", 0, "", "spec: {nodeSelector: {rack: r0}}")), "r0-0");
  EXPECT_THAT(closed_nodes(), ElementsAre("r0-0"));
}

TEST_F(ClosingTest, ARollbackToAReleaseWithoutTheTaintLeavesNoNodeClosed) {
  std::filesystem::copy(chart_, dir_.path("old"), std::filesystem::copy_options::recursive);
  std::filesystem::remove(dir_.path("old/templates/close-nodes.yaml"));
  install(dir_.path("old"));
  install(chart_);
  begin_evicting(plane().kubeconfig_of("rayberth-scheduler"));
  ASSERT_EQ(plane().helm({"rollback", "rayberth", "1"}).status, 0);
  extender_.reset();
  expect_only_their_taint();
  uninstall();
}

TEST_F(ClosingTest, TheRightOnNodesReachesOnlyOurTaintAndAnUninstallLeavesNeither) {
  install(chart_);
  const std::string kubeconfig = plane().kubeconfig_of("rayberth-scheduler");
  begin_evicting(kubeconfig);
  extender_->kill();
  const auto answer_to = [&](const char* patch) {
    return run({"kubectl", "--kubeconfig", kubeconfig, "--cache-dir", dir_.path("cache"), "patch", "node",
                "r0-0", "--type=merge", "--dry-run=server", "-p", to_json(yaml(patch))})
        .err;
  };
  const char* const evicting_taint =
      "spec: {taints: [{key: theirs, effect: PreferNoSchedule}, {key: rayberth.io/clearing, effect: "
      "NoExecute}]}";
  for (const char* patch :
       {"spec: {taints: null}", "spec: {unschedulable: true}", "metadata: {labels: {rack: null}}",
        "metadata: {annotations: {a: b}}", "metadata: {finalizers: [example.com/a]}",
        "spec: {taints: [{key: theirs, effect: PreferNoSchedule}, {key: other, effect: NoSchedule}]}",
        evicting_taint})
    EXPECT_THAT(answer_to(patch), AllOf(HasSubstr("denied request"), Not(HasSubstr("resulted in error"))))
        << patch;
  uninstall();
  expect_only_their_taint();
}

TEST_F(ClosingTest, TheRightOnJobsReachesOnlyARequeueAndAnUninstallEndsThat) {
  install(chart_);
  const std::string kubeconfig = plane().kubeconfig_of("rayberth-scheduler");
  add_racks(1, 1);
  add_running_gang("low", "r0-0", add_owner("RayJob", "low", "spec: {shutdownAfterJobFinishes: true}"));
  start(kConfig, kubeconfig);
  add_gang("a", 1);
  const auto is_suspended = [] {
    return plane().get(kRayJobs + std::string("/low"))["spec"]["suspend"].boolean();
  };
  ASSERT_TRUE(eventually(is_suspended));
  EXPECT_TRUE(eventually([] {
    return to_json(plane().get("/apis/ray.io/v1/namespaces/default/rayclusters/a"))
        .contains(kGroupWaitsStatus);
  }));
  extender_->kill();
  asio::io_context io;
  ApiClient client(io, must(find_cluster(kubeconfig, "")));
  for (const auto& [kind, patch] : std::vector<std::pair<std::string, std::string>>{
           {"rayjob", "spec: {entrypoint: other}"},
           {"rayjob", "spec: {shutdownAfterJobFinishes: null}"},
           {"rayjob", "metadata: {labels: {a: b}}"},
           {"rayjob", "metadata: {annotations: {rayberth.io/requeue: 'true'}}"},
           {"raycluster", "spec: {suspend: true}"},
           {"raycluster", "metadata: {ownerReferences: null}"}}) {
    const std::string path = fmt::format("/apis/ray.io/v1/namespaces/default/{}s/low", kind);
    const ApiRequest request = merge_patch(path, yaml(patch));
    EXPECT_THAT(describe(run_task(io, client.send(request))),
                AllOf(HasSubstr("denied request"), Not(HasSubstr("resulted in error"))))
        << patch;
  }
  uninstall();
  EXPECT_FALSE(is_suspended());
}

TEST_F(ClosingTest, WithoutTheRightNobodyIsEvictedAndAnEventSaysWhy) {
  install(chart_);
  plane().remove("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/rayberth-close-nodes");
  add_racks(1, 1);
  occupy("r0-0");
  start(kConfig, plane().kubeconfig_of("rayberth-scheduler"));
  add_gang("a", 1);
  EXPECT_TRUE(plane().has_event("a-w0", "cannot close node r0-0"));
  EXPECT_THAT(victims(), IsEmpty());
  extender_->kill();
  uninstall();
}

}  // namespace
}  // namespace rayberth
