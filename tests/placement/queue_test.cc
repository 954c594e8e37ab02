#include "tests/placement/queue_fixture.h"

namespace rayberth {
namespace {

using Queueing = QueueFixture;

constexpr const char* kOfADeployment =
    "metadata: {ownerReferences: [{kind: ReplicaSet, uid: d, controller: true}]}";

TEST_F(Queueing, PriorityComesFirstAndThenTheWaitAsAShareOfTheLimit) {
  fill("a1 a2 b1 b2");
  put(gpu_pod("oldest", 8, "", waited(600)));
  put(gpu_pod("tiny-limit", 8, "max-runtime=1s", waited(1)));
  put(gpu_pod("short", 8, "max-runtime=1h", waited(30)));
  put(gpu_pod("urgent", 8, "", waited(0, "spec: {priority: 1}")));
  for (const auto& [node, next] :
       {std::pair{"a1", "urgent"}, {"a2", "short"}, {"b1", "oldest"}, {"b2", "tiny-limit"}}) {
    remove(node);
    EXPECT_THAT(pass(1), Contains(next));
    EXPECT_EQ(promised(next), node);
  }
}

TEST_F(Queueing, TheLimitIsTheFirstThatIsGivenOfFour) {
  const auto limit = [&](const std::string& own, const std::string& whole, int deadline) {
    Json cluster = whole_cluster("c", whole, {});
    cluster.edit("metadata").edit("ownerReferences") = yaml("[{kind: RayJob, uid: j, controller: true}]");
    put(cluster);
    put(owned_by(cluster,
                 gpu_pod("p", 1, own, fmt::format("spec: {{activeDeadlineSeconds: {}}}", deadline))));
    return view().queue.gang_of(uid("p"))->limit.declared.count();
  };
  EXPECT_EQ(limit("", "", 0), 0);
  put(yaml("{kind: RayJob, metadata: {uid: j}, spec: {activeDeadlineSeconds: 4}}"));
  EXPECT_EQ(view().queue.gang_of(uid("p"))->limit.declared.count(), 4);
  EXPECT_EQ(limit("", "", 3), 3);
  EXPECT_EQ(limit("", "max-runtime=2s", 3), 2);
  EXPECT_EQ(limit("max-runtime=1s", "max-runtime=2s", 3), 1);
}

TEST_F(Queueing, AHeadReservesNoGpuNodeOfItsOwnWhileThereIsAChoice) {
  add_node("h", 8, "nvidia.com/gpu.product=NVIDIA-H100-80GB-HBM3");
  run_on("h", "busy", 4, 5);
  const Json owner = whole_cluster("c", "gang=true", {worker_group("big", 1, 8, "gpu-model=H100")});
  put(owner);
  for (const Json& pod : pods_of(owner, waited(2, "spec: {schedulerName: rayberth}"))) put(pod);
  EXPECT_EQ(reserved(), "h");
  put(gpu_node("no-gpus", 0));
  pass(60);
  EXPECT_EQ(reserved(), "h no-gpus");
}

TEST_F(Queueing, AfterAMinuteAGangReservesWhatWillBeFreeSoonestAndMovesToBetter) {
  run_on("a1", "old", 4, 600);
  run_on("b1", "young", 4, 5);
  const Pods pods = gang("x", 2, 0);
  EXPECT_EQ(reserved(), "");
  pass(60);
  EXPECT_EQ(reserved(), "b1 b2");
  EXPECT_THAT(warnings_, Contains(HasSubstr("x0: reserving 2 nodes (b1, b2)")));
  EXPECT_EQ(scheduler().stats(now_).reserved_idle_gpus, 12);
  run_on("a1", "old", 4, 601, "max-runtime=602m");
  EXPECT_EQ(reserved(), "a1 a2");
  remove("old");
  EXPECT_EQ(plan_of(pods), "a1 a2");
}

TEST_F(Queueing, OnlyWhatEndsInTimeOrLeavesItsNeedsIntactUsesReservedRoom) {
  fill("b1 b2");
  run_on("a1", "busy", 8, 10, "max-runtime=70m");
  gang("x", 2, 600);
  ASSERT_EQ(reserved(), "a1 a2");
  EXPECT_EQ(try_out(1), "kept_for_gang");
  EXPECT_EQ(try_out(1, "max-runtime=61m"), "kept_for_gang");
  EXPECT_EQ(try_out(1, "max-runtime=59m"), "a2");
  EXPECT_EQ(scheduler().stats(now_).backfills, 1);
  EXPECT_EQ(try_out(0, "", "spec: {nodeSelector: {kubernetes.io/hostname: a2}}"), "a2");
  EXPECT_EQ(try_out(1, "", "spec: {priority: 1}"), "a2");
  EXPECT_EQ(try_out(1, "", "spec: {priority: -1}"), "a2");
}

TEST_F(Queueing, APodThatWasKeptOffIsWokenWhenTheReservationGoes) {
  fill("a1 b1 b2");
  gang("x", 2, 5, "gang=true");
  ASSERT_THAT(reserved(), HasSubstr("a2"));
  put(gpu_pod("small", 1));
  ASSERT_EQ(answer(gpu_pod("small", 1)), "kept_for_gang");
  EXPECT_THAT(pass(600), Not(Contains("small")));
  remove("x0");
  EXPECT_THAT(pass(14), Not(Contains("small"))) << "a replacement may come";
  EXPECT_THAT(pass(2), Contains("small"));
}

TEST_F(Queueing, EachKindOfHardwareHasOneReservation) {
  for (const char* name : {"a1", "a2"}) add_node(name, 8, "nvidia.com/gpu.product=NVIDIA-H100");
  for (const char* name : {"b1", "b2"}) add_node(name, 8, "nvidia.com/gpu.product=NVIDIA-L4");
  fill("a1 a2 b1 b2");
  gang("first", 1, 9, "gang=true;gpu-model=H100");
  gang("second", 1, 8, "gang=true;gpu-model=H100");
  gang("any", 1, 7, "gang=true");
  gang("last", 1, 6, "gang=true;gpu-model=L4");
  EXPECT_EQ(reserved(), "a1 b1");
  EXPECT_EQ(view().reservations.all().at(1).member, uid("any0"));
}

TEST_F(Queueing, AGangThatCanNeverFitReservesNothingAndTheNextDoes) {
  run_on("a1", "service-a", 1, 5, "", kOfADeployment);
  run_on("b1", "service-b", 1, 5, "", kOfADeployment);
  gang("huge", 3, 9);
  gang("x", 2, 8);
  EXPECT_EQ(reserved(), "");
  EXPECT_THAT(warnings_, Contains(HasSubstr("x0: it can never fit")));
  fill("a2");
  gang("z", 2, 7, "gang=true");
  EXPECT_EQ(reserved(), "a2 b2");
}

TEST_F(Queueing, ALargeJobAndASmallOneEachReserveUnlessItIsOff) {
  fill("a1 a2 b1 b2");
  put(gpu_pod("half", 4, "", waited(9)));
  EXPECT_EQ(reserved(), "a1");
  put(gpu_pod("whole", 8, "", waited(5)));
  EXPECT_EQ(reserved(), "a1 a2");
  configure("queue: {reserve: false}");
  SetUp();
  fill("a1 b1");
  gang("x", 2, 9);
  EXPECT_EQ(reserved(), "");
}

TEST_F(Queueing, AnotherSchedulersPodIsCountedAndPlannedAround) {
  run_on("a1", "young", 8, 1);
  run_on("b1", "old", 8, 600);
  gang("x", 2, 5);
  ASSERT_EQ(reserved(), "a1 a2");
  run_on("a2", "intruder", 1, 0, "", kOfADeployment);
  EXPECT_EQ(reserved(), "b1 b2");
  EXPECT_EQ(scheduler().stats(now_).intrusions, 1);
}

TEST_F(Queueing, ABackfillThatIsNotYetBoundDoesNotMoveTheReservation) {
  run_on("a1", "soon", 8, 0, "max-runtime=1h");
  for (const char* node : {"b1", "b2"}) run_on(node, node, 8, 6000);
  gang("x", 2, 5);
  ASSERT_EQ(answer(gpu_pod("quick", 1, "max-runtime=5m")), "a2");
  remove("b1");
  EXPECT_EQ(reserved(), "a1 a2");
}

TEST_F(Queueing, AnOverrunnerIsEvictedOnlyWhenItIsAllThatIsInTheWay) {
  run_on("a1", "late", 8, 61, "max-runtime=1h");
  run_on("a2", "silent", 8, 6000);
  run_on("b1", "late-too", 8, 61, "max-runtime=1h");
  run_on("b2", "punctual", 8, 0, "max-runtime=1h");
  gang("x", 2, 5);
  pass(3899);
  EXPECT_THAT(evicted_, IsEmpty());
  pass(2);
  EXPECT_THAT(evicted_, UnorderedElementsAre("late-too", "punctual"));
  EXPECT_THAT(warnings_, Contains(AllOf(HasSubstr("punctual: evicted for raycluster default/x"),
                                        HasSubstr("declared limit"))));
}

TEST_F(Queueing, AGatedSinglePodIsShownOrPlacedInItsTurn) {
  configure("queue: {visiblePods: 1}");
  SetUp();
  fill("a1 a2 b1 b2");
  const auto gated = [&](const char* name, int gpus) {
    put(gpu_pod(name, gpus, "", "spec: {schedulingGates: [{name: rayberth.io/queue}]}"));
  };
  gated("first", 4);
  gated("second", 4);
  gated("third", 4);
  pass(5);
  EXPECT_THAT(ungated_, ElementsAre("first"));
  remove("b2");
  pass(1);
  EXPECT_EQ(promised("second"), "b2");
  EXPECT_THAT(ungated_, ElementsAre("first", "second", "third"));
}

TEST_F(Queueing, AGangOfPartsOfNodesGathersItsRoomUnderAStream) {
  for (const char* rules : {"", "max-runtime=1h"}) {
    configure("{}");
    SetUp();
    std::deque<std::string> running;
    for (int i = 0; i < 32; ++i)
      run_on(Strings{"a1", "a2", "b1", "b2"}[i % 4], running.emplace_back(fmt::format("s{}", i)), 1, 32 - i,
             rules);
    const Pods pods = group("x", 2, "gang=true", "", "{}", waited(6000), 4);
    for (int i = 32; i < 96 && plan_of(pods) == "none none"; ++i) {
      remove(running.front());
      running.pop_front();
      pass(1);
      const std::string node = try_out(1, rules);
      if (node.size() == 2) run_on(node, running.emplace_back(fmt::format("s{}", i)), 1, 0, rules);
    }
    EXPECT_THAT(plan_of(pods), Not(HasSubstr("none"))) << rules;
  }
}

TEST_F(Queueing, AnErrorFromTheExtendersOutageCostsNoReservation) {
  fill("a1 b1 b2");
  gang("x", 2, 5, kOneRack, "status: {conditions: [{type: PodScheduled, message: connection refused}]}");
  EXPECT_EQ(reserved(), "a1 a2");
}

}  // namespace
}  // namespace rayberth
