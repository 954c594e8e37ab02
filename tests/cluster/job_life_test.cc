// Who may evict and be evicted, by what their owners say. The tests play KubeRay's part.

#include "tests/cluster/eviction_fixture.h"

namespace rayberth {
namespace {

constexpr const char* kEagerAndStrict = "{queue: {reserveAfterSeconds: 0}, eviction: {overrunGrace: 0s}}";

class JobLifeTest : public EvictionFixture {
 protected:
  static void set_state(const std::string& job, const std::string& state) {
    plane().patch(fmt::format("{}/{}", kRayJobs, job),
                  yaml(fmt::format("status: {{jobDeploymentStatus: {}}}", state)));
  }
};

TEST_F(JobLifeTest, AnOwnerCountsOnlyInThePodsOwnNamespace) {
  add_racks(1, 2);
  plane().try_create(yaml("{apiVersion: v1, kind: Namespace, metadata: {name: tenant}}"));
  const Json cluster = add_owned_cluster("honest", 2, Json::Object());
  plane().create(worker(cluster, 0, "gang=true", "spec: {nodeName: r0-0}"));
  plane().create(worker(cluster, 1, "gang=true", "{metadata: {namespace: tenant}, spec: {nodeName: r0-1}}"));
  plane().patch("/api/v1/nodes/r0-0", yaml("spec: {unschedulable: true}"));
  start_both();
  add_gang("a", 1);
  EXPECT_THAT(final_victims(1), ElementsAre("honest-w1"));
  plane().remove("/api/v1/namespaces/tenant/pods/honest-w1");
}

TEST_F(JobLifeTest, AJobThatHasFailedInTheQueueEvictsAndReservesNothing) {
  add_racks(1, 2);
  occupy("r0-0");
  start_both("queue: {reserveAfterSeconds: 0}");
  add_gang("a", 2, kHigh,
           add_owner("RayJob", "late", "status: {jobDeploymentStatus: Failed, reason: DeadlineExceeded}"));
  EXPECT_TRUE(evicts_nobody("a-w1"));
  EXPECT_EQ(metric("rayberth_queue_reserving"), 0);
  plane().create(owned_by(
      add_owned_cluster("b", 1, add_owner("RayJob", "done", "status: {jobDeploymentStatus: Complete}")),
      gpu_pod("single", 8, "",
              "spec: {priorityClassName: high, nodeSelector: {kubernetes.io/hostname: r0-0}}")));
  EXPECT_TRUE(evicts_nobody("single"));
  EXPECT_EQ(node_for(gpu_pod("live", 8)), "r0-1");
}

TEST_F(JobLifeTest, ACompleteJobGoesFirstAndThenPassesNobody) {
  add_racks(1, 2);
  const Json done =
      add_running_gang("done", "r0-0", add_owner("RayJob", "done"), "spec: {priorityClassName: middle}");
  // The other has the less work to lose.
  plane().create(gpu_pod("live", 1, "", "spec: {nodeName: r0-1, priorityClassName: middle}"));
  set_state("done", "Complete");
  start_both();
  add_gang("a", 1, kHigh, add_owner("RayJob", "train"));
  ASSERT_THAT(final_victims(1), ElementsAre("done-w0"));
  EXPECT_TRUE(plane().has_event("done-w0", "evicted for rayjob default/train, because"));
  let_them_go();
  ASSERT_TRUE(comes_to_bind("a-w", 1));

  plane().create(worker(done, 1, kOneRack, "spec: {priorityClassName: middle}"));
  add_gang("next", 2, "{}");
  ASSERT_TRUE(plane().has_event("next-w0", "GroupWaiting"));
  finish("a");
  EXPECT_TRUE(stays_unbound("done-w"));
  EXPECT_TRUE(plane().has_event("done-w1", "its job has ended"));
  plane().remove_pod("live");
  ASSERT_TRUE(comes_to_bind("next-w", 2));
  finish("next");
  EXPECT_TRUE(comes_to_bind("done-w", 1));
}

TEST_F(JobLifeTest, AServicesUpgradeDoesNotEvictItsServingCluster) {
  add_racks(1, 1);
  const Json service = add_owner("RayService", "chat");
  add_running_gang("serving", "r0-0", service);
  start_both();
  add_gang("upgrade", 1, kHigh, service);
  EXPECT_TRUE(evicts_nobody("upgrade-w0"));
  plane().create(owned_by(add_owned_cluster("plain", 1, service), gpu_pod("single", 8, "", kHigh)));
  EXPECT_TRUE(evicts_nobody("single"));
  add_gang("other", 1);
  EXPECT_THAT(final_victims(1), ElementsAre("serving-w0"));
}

TEST_F(JobLifeTest, KueueAlonePreemptsAmongItsJobs) {
  const char* admitted =
      "{metadata: {labels: {kueue.x-k8s.io/podset: main}}, spec: {priorityClassName: high}}";
  add_racks(1, 1);
  add_running_gang("team", "r0-0",
                   add_owner("RayJob", "team", "metadata: {labels: {kueue.x-k8s.io/queue-name: b}}"));
  start_both();
  add_gang("a", 1, admitted);
  plane().create(gpu_pod("single", 8, "", admitted));
  EXPECT_TRUE(evicts_nobody("a-w0") && evicts_nobody("single"));
  add_gang("outsider", 1);
  EXPECT_THAT(final_victims(1), ElementsAre("team-w0"));
}

TEST_F(JobLifeTest, ALimitThatIsRaisedOnTheRayJobCounts) {
  add_racks(1, 1);
  const auto limit = [](const char* time) {
    return fmt::format("metadata: {{annotations: {{rayberth.io/max-runtime: {}}}}}", time);
  };
  add_running_gang("long", "r0-0", add_owner("RayJob", "long", limit("1s")));
  plane().patch(fmt::format("{}/long", kRayJobs), yaml(limit("8h")));
  start_both(kEagerAndStrict);
  add_gang("a", 1, "{}");
  EXPECT_TRUE(evicts_nobody("a-w0"));
  plane().patch(fmt::format("{}/long", kRayJobs), yaml(limit("2s")));
  EXPECT_THAT(final_victims(1), ElementsAre("long-w0"));
}

TEST_F(JobLifeTest, AJobJustPastItsLimitIsLeftToEnd) {
  add_racks(1, 1);
  occupy("r0-0", "{}", "max-runtime=1s");
  start_both("queue: {reserveAfterSeconds: 0}");
  add_gang("a", 1, "{}");
  EXPECT_TRUE(evicts_nobody("a-w0"));
  EXPECT_EQ(metric("rayberth_queue_reserving"), 1);
}

TEST_F(JobLifeTest, NoKubeletsClockMakesAPodOverrun) {
  add_racks(1, 2);
  const std::string slow = format_timestamp(std::chrono::system_clock::now() - std::chrono::hours(3));
  for (const auto& [node, time] : StringMap{{"r0-0", slow}, {"r0-1", "2110-01-01T00:00:00Z"}}) {
    occupy(node, "{}", "max-runtime=2h");
    plane().patch(ControlPlane::pod_url("on-" + node) + "/status",
                  yaml(fmt::format("status: {{startTime: '{}'}}", time)));
  }
  start_both("queue: {reserveAfterSeconds: 0}");
  add_gang("a", 1, "{}");
  EXPECT_TRUE(evicts_nobody("a-w0"));
}

TEST_F(JobLifeTest, TheExtendersClockMakesNoPodOverrunWhetherOrNotItIsCorrected) {
  add_racks(1, 1);
  occupy("r0-0", "{}", "max-runtime=2h");
  extender_.emplace("extender", Strings{"--kubeconfig", plane().file("kubeconfig")});
  extender_->set_variables({"LD_PRELOAD=/usr/$LIB/faketime/libfaketime.so.1",
                            "FAKETIME_DONT_FAKE_MONOTONIC=1", "FAKETIME_NO_CACHE=1",
                            "FAKETIME_TIMESTAMP_FILE=" + dir_.write("clock", "+3h")});
  extender_->start();
  scheduler_ = plane().start_scheduler(scheduler_config(extender_->port()));
  add_gang("a", 1, "{}");
  EXPECT_TRUE(evicts_nobody("a-w0"));
  dir_.write("clock", "+0");
  EXPECT_THAT(final_victims(0), IsEmpty());
  EXPECT_THAT(extender_->process().err(), HasSubstr("taking the API server's date"));
  plane().remove_pod("on-r0-0");
  EXPECT_TRUE(comes_to_bind("a-w", 1));
}

TEST_F(JobLifeTest, AdviceEvictsNobody) {
  add_racks(1, 2);
  occupy("r0-0", "{}", "max-runtime=1s");
  occupy("r0-1", "{}", "drain-seconds=30");
  start_both("{placement: {mode: advise}, queue: {reserveAfterSeconds: 0}}");
  plane().patch(
      "/api/v1/nodes/r0-1/status",
      yaml(
          "status: {conditions: [{type: PreemptionScheduled, status: 'True', message: Preempt Scheduled}]}"));
  add_gang("a", 1);
  plane().create(gpu_pod("single", 8, "", kHigh));
  EXPECT_TRUE(evicts_nobody("a-w0") && evicts_nobody("single"));
}

TEST_F(JobLifeTest, UnderKarpenterOnlyAnInterruptionEvictsAndOnlyWhatWeHaveProtected) {
  add_racks(1, 3);
  const char* ours =
      "metadata: {annotations: {karpenter.sh/do-not-disrupt: 'true', status.rayberth.io/protected: 'true'}}";
  occupy("r0-0", ours, "drain-seconds=30");
  occupy("r0-1", ours, "drain-seconds=30");
  occupy("r0-2", "metadata: {annotations: {karpenter.sh/do-not-disrupt: 'true'}}", "drain-seconds=30");
  start_extender();
  for (const std::string node : {"r0-0", "r0-1", "r0-2"}) {
    plane().patch("/api/v1/nodes/" + node,
                  yaml("{metadata: {labels: {karpenter.sh/capacity-type: spot}}, "
                       "spec: {taints: [{key: karpenter.sh/disrupted, effect: NoSchedule}]}}"));
  }
  EXPECT_THAT(final_victims(0), IsEmpty());
  for (const char* node : {"r0-1", "r0-2"}) {
    plane().create(
        yaml(fmt::format("{{apiVersion: v1, kind: Event, metadata: {{name: {0}}}, reason: SpotInterrupted, "
                         "involvedObject: {{kind: Node, name: {0}}}}}",
                         node)));
  }
  EXPECT_THAT(final_victims(1), ElementsAre("on-r0-1"));
}

TEST_F(JobLifeTest, AMoveThatWouldFailTheJobIsNotMade) {
  add_racks(2, 2);
  start_both();
  const Json owner = add_owner("RayJob", "j", "spec: {submissionMode: SidecarMode}");
  const std::vector<Json> pods = submit(merged(
      whole_cluster("j", "required-topology=rack;move-after=1s", Json::Array(1, worker_group("g", 2, 8))),
      owner));
  plane().create_all(pods);
  ASSERT_TRUE(comes_to_bind("j-", 3));
  const int lost = plane().node_of("j-g-worker-0") == plane().node_of("j-head") ? 1 : 0;
  const std::string name = fmt::format("j-g-worker-{}", lost);
  plane().remove("/api/v1/nodes/" + plane().node_of(name));
  plane().remove_pod(name);
  plane().create(pods.at(1 + lost));
  EXPECT_TRUE(eventually(
      [&] { return !victims().empty() || join(plane().events_of(name), " ").contains("GroupNotMoving"); }));
  EXPECT_THAT(victims(), IsEmpty());
  plane().patch(fmt::format("{}/j", kRayJobs), yaml("spec: {submissionMode: K8sJobMode, backoffLimit: 1}"));
  EXPECT_THAT(final_victims(2), testing::SizeIs(2));
}

TEST_F(JobLifeTest, AHeadKeepsOffSpotAndGpuNodesUnlessARequiredRuleSaysOtherwise) {
  for (const char* name : {"r0-0", "r0-1", "r0-2"})
    plane().create(gpu_node(name, 8, "block=b,rack=r0,karpenter.sh/capacity-type=spot"));
  start_both();
  for (const auto& [name, rule] :
       StringMap{{"a", "gang=true"}, {"b", "preferred-topology=rack"}, {"c", "required-topology=rack"}}) {
    launch(whole_cluster(name, rule, Json::Array(1, worker_group("g", 1, 8))));
    ASSERT_TRUE(comes_to_bind(name + "-", 2));
    EXPECT_EQ(plane().node_of(name + "-head") == "cpu", name != "c") << rule;
  }
}

}  // namespace
}  // namespace rayberth
