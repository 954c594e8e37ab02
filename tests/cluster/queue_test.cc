// Order, reservation and backfill, with the real kube-scheduler.

#include "tests/cluster/rack_fixture.h"

namespace rayberth {
namespace {

constexpr const char* kEager = "queue: {reserveAfterSeconds: 1}";

class QueueTest : public RackFixture {
 protected:
  static void occupy(const std::string& node, int gpus, const std::string& rules = "",
                     std::string_view extra = "{}") {
    plane().create(
        merged(gpu_pod("on-" + node, gpus, rules,
                       fmt::format("spec: {{nodeName: {}, terminationGracePeriodSeconds: 0}}", node)),
               yaml(extra)));
  }
  static void add_gang(const std::string& name, int size, const std::string& rules = kOneRack) {
    add_workers(add_cluster(name, fmt::format("replicas: {}", size)), 0, size, rules);
  }
  static bool is_kept_off(const Json& pod) {
    return comes_to_wait(plane().create(pod)["metadata"]["name"].str(), "reserved for a job that is waiting");
  }
};

TEST_F(QueueTest, AGangStartsUnderAnEndlessStreamOfSmallPods) {
  add_racks(2, 2);
  start_both(kEager);
  int made = 0;
  const auto add_small = [&] { plane().create(gpu_pod(fmt::format("small-{:04}", made++), 2)); };
  while (made < 20) add_small();
  ASSERT_TRUE(comes_to_bind("small", 16));
  add_gang("a", 2);
  ASSERT_TRUE(plane().has_event("a-w0", "GroupReserving: reserving 2 nodes"));
  // The oldest ends and another comes, so some are always waiting.
  EXPECT_TRUE(eventually([&] {
    add_small();
    if (const StringMap running = bound_pods(plane(), "small"); !running.empty())
      plane().remove_pod(running.begin()->first);
    return bound_pods(plane(), "a-w").size() == 2;
  }));
  EXPECT_TRUE(comes_to_bind("small", 8));
}

TEST_F(QueueTest, OtherHardwareIsNotHeldUpAndOnlyAJobThatEndsInTimeBackfills) {
  for (const char* name : {"h-0", "h-1"})
    plane().create(gpu_node(name, 8, "nvidia.com/gpu.product=NVIDIA-H100"));
  plane().create(gpu_node("l-0", 8, "nvidia.com/gpu.product=NVIDIA-L4"));
  occupy("h-0", 8, "max-runtime=1h");
  start_both(kEager);
  add_gang("a", 2, "gang=true;gpu-model=H100");
  ASSERT_TRUE(comes_to_be("rayberth_gpus_reserved_idle", 8));
  EXPECT_EQ(node_for(gpu_pod("other", 8, "gpu-model=L4")), "l-0");
  EXPECT_TRUE(is_kept_off(gpu_pod("silent", 1)));
  EXPECT_TRUE(is_kept_off(gpu_pod("long", 1, "max-runtime=2h")));
  EXPECT_EQ(node_for(gpu_pod("short", 1, "max-runtime=30m")), "h-1");
  EXPECT_EQ(node_for(gpu_pod("deadline", 1, "", "spec: {activeDeadlineSeconds: 600}")), "h-1");
  EXPECT_EQ(metric("rayberth_backfills_total"), 2);
  EXPECT_EQ(metric("rayberth_queue_length"), 3);
  EXPECT_TRUE(plane().pod("a-w0")["status"]["nominatedNodeName"].is_null());
  for (const char* pod : {"short", "deadline", "on-h-0"}) plane().remove_pod(pod);
  EXPECT_TRUE(comes_to_bind("a-w", 2));
}

TEST_F(QueueTest, AGangThatCanNeverFitKeepsNothing) {
  add_racks(1, 2);
  occupy("r0-0", 1, "",
         "metadata: {ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: r, uid: r, controller: "
         "true}]}");
  start_both(kEager);
  add_gang("large", 3);
  add_gang("a", 2);
  EXPECT_TRUE(plane().has_event("large-w0", "would not fit even on empty nodes"));
  EXPECT_TRUE(plane().has_event("a-w0", "GroupCannotFit"));
  EXPECT_EQ(node_for(gpu_pod("small", 8)), "r0-1");
}

TEST_F(QueueTest, AnOverrunnerIsEvictedOnlyWhenItIsInTheWay) {
  add_racks(2, 2);
  for (const char* node : {"r0-0", "r1-0"}) occupy(node, 8, "max-runtime=1s");
  for (const char* node : {"r0-1", "r1-1"}) occupy(node, 8);
  start_both("{queue: {reserveAfterSeconds: 1}, eviction: {overrunGrace: 0s}}");
  add_gang("a", 2);
  ASSERT_TRUE(comes_to_be("rayberth_queue_reserving", 1));
  EXPECT_TRUE(consistently([] { return bound_pods(plane(), "on-").size() == 4; }));
  EXPECT_EQ(metric(R"(rayberth_overrunning_pods{namespace="default"})"), 2);
  plane().remove_pod("on-r1-1");
  ASSERT_TRUE(comes_to_bind("a-w", 2));
  EXPECT_THAT(bound_pods(plane(), "on-"), ElementsAre(Key("on-r0-0"), Key("on-r0-1")));
  EXPECT_TRUE(plane().has_event("on-r1-0", "EvictedForOverrun: evicted for raycluster default/a,"));
}

TEST_F(QueueTest, TheOrderAndTheReservationSurviveACrash) {
  add_racks(1, 2);
  for (const char* node : {"r0-0", "r0-1"}) occupy(node, 8);
  start_both(kEager);
  add_gang("long", 2);
  ASSERT_TRUE(plane().has_event("long-w0", "GroupReserving"));
  add_gang("short", 2, "required-topology=rack;max-runtime=10m");
  ASSERT_TRUE(plane().has_event("short-w0", "GroupReserving"));
  plane().create(gpu_pod("small", 1));
  extender_->kill();
  plane().remove_pod("on-r0-0");
  extender_->start();
  EXPECT_TRUE(comes_to_wait("small", "reserved for a job that is waiting"));
  plane().remove_pod("on-r0-1");
  for (const std::string name : {"short", "long"}) {
    ASSERT_TRUE(comes_to_bind(name + "-w", 2));
    extender_->kill();
    finish(name);
    extender_->start();
  }
  EXPECT_TRUE(comes_to_bind("small", 1));
}

TEST_F(QueueTest, SinglePodsGetAGateOnlyBehindABacklog) {
  add_racks(1, 1);
  start_both("queue: {visiblePods: 2}");
  EXPECT_TRUE(plane().create(gpu_pod("first", 8))["spec"]["schedulingGates"].is_null());
  int made = 0;
  ASSERT_TRUE(eventually([&] {
    plane().create(gpu_pod(fmt::format("p{:04}", made++), 1));
    return gated_pods().size() > 1;
  }));
  plane().create(gpu_node("large", 1000, "", 1000));
  EXPECT_TRUE(comes_to_bind("p", made));
}

TEST_F(QueueTest, PodsThatKueueAdmitsGetOurRules) {
  add_racks(2, 2);
  occupy("r0-0", 1);
  start_both();
  const Json cluster = add_cluster("a", "replicas: 2");
  for (int i = 0; i < 2; ++i) {
    plane().create(
        worker(cluster, i, kOneRack,
               "{metadata: {labels: {kueue.x-k8s.io/managed: 'true'}}, "
               "spec: {schedulerName: null, schedulingGates: [{name: kueue.x-k8s.io/admission}]}}"));
  }
  EXPECT_TRUE(holds_nothing());
  for (const char* pod : {"a-w0", "a-w1"})
    plane().patch(ControlPlane::pod_url(pod), yaml("[{op: remove, path: /spec/schedulingGates/0}]"));
  ASSERT_TRUE(comes_to_bind("a-w", 2));
  EXPECT_THAT(racks_of("a-w"), ElementsAre("r1"));
}

}  // namespace
}  // namespace rayberth
