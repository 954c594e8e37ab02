#include "tests/placement/queue_fixture.h"

namespace rayberth {
namespace {

constexpr const char* kHigh = "spec: {priority: 10}";

class Evictions : public QueueFixture {
 protected:
  // Four pods that are named after their nodes. Those of rack r2 are the younger.
  void fill_all() {
    for (const char* node : {"a1", "a2", "b1", "b2"})
      pods_[node] = run_on(node, node, 8, *node == 'a' ? 60 : 5, "",
                           fmt::format("metadata: {{labels: {{app: {}}}}}", *node));
  }
  void add_budget(const char* app, int allowed) {
    put(
        yaml(fmt::format("{{kind: PodDisruptionBudget, metadata: {{uid: {0}, namespace: default}}, spec: "
                         "{{selector: {{matchLabels: {{app: {0}}}}}}}, status: {{disruptionsAllowed: {1}}}}}",
                         app, allowed)));
  }
  Strings victims_of_a_gang(int size = 2, const char* extra = kHigh) {
    members_ = gang("x", size, 0, kOneRack, extra);
    pass(1);
    std::ranges::sort(evicted_);
    return evicted_;
  }
  // On a1, a2 and b1. A service that nobody outranks has b2.
  void add_victim_gang(const char* size, const char* spec = "{}") {
    const Pods pods = group("v", 3, "gang=true", size, spec);
    for (size_t i = 0; i < pods.size(); ++i) put_on(Strings{"a1", "a2", "b1"}[i], pods[i]);
    run_on("b2", "service", 8, 1, "", "spec: {priority: 99}");
  }

  std::map<std::string, Json> pods_;
  Pods members_;
};

TEST_F(Evictions, TheRackWithLeastWorkIsFreedAndKeptUntilTheGangIsBound) {
  fill_all();
  ASSERT_THAT(victims_of_a_gang(), ElementsAre("b1", "b2"));
  EXPECT_THAT(warnings_,
              Contains(HasSubstr(
                  "b1: evicted for raycluster default/x, because its priority of 10 is above this pod's 0")));
  remove("b1");
  terminate(pods_["b2"], 3600);
  EXPECT_EQ(try_out(1, "max-runtime=2h"), "kept_for_gang");
  pass(3600);
  EXPECT_EQ(evicted_.size(), 2);
  remove("b2");
  EXPECT_EQ(place(members_), "b1 b2");
  EXPECT_EQ(reserved(), "");
}

TEST_F(Evictions, LowerPriorityGoesBeforeLessWork) {
  fill_all();
  run_on("b1", "b1", 8, 5, "", "spec: {priority: 5}");
  EXPECT_THAT(victims_of_a_gang(), ElementsAre("a1", "a2"));
}

TEST_F(Evictions, ABudgetIsAvoidedAndNeverExceeded) {
  fill_all();
  add_budget("a", 1);
  add_budget("b", 0);
  EXPECT_THAT(victims_of_a_gang(), IsEmpty());
  add_budget("b", 2);
  apply(Gone{Kind::kBudget, "a"});
  pass(1);
  EXPECT_THAT(evicted_, UnorderedElementsAre("a1", "a2"));
}

TEST_F(Evictions, OneRefusedDryRunSparesTheWholeRack) {
  fill_all();
  protected_ = {"b2"};
  EXPECT_THAT(victims_of_a_gang(), ElementsAre("a1", "a2"));
}

TEST_F(Evictions, NothingGoesForAGangThatWouldNotStartOrMayNotPreempt) {
  fill_all();
  gang("large", 3, 0, kOneRack, kHigh);
  gang("equal", 2, 0);
  gang("polite", 2, 0, kOneRack, "spec: {priority: 10, preemptionPolicy: Never}");
  gang("no-volume", 2, 0, kOneRack,
       "{spec: {priority: 10}, status: {conditions: [{type: PodScheduled, message: 0/4 nodes are available - "
       "claim not found}]}}");
  pass(600);
  EXPECT_THAT(evicted_, IsEmpty());
}

TEST_F(Evictions, NothingGoesWhenItIsOff) {
  configure("queue: {preempt: false}");
  SetUp();
  fill_all();
  EXPECT_THAT(victims_of_a_gang(), IsEmpty());
}

TEST_F(Evictions, OnlyThePodsInTheWayGo) {
  fill_all();
  run_on("b1", "cpu-only", 0, 0);
  EXPECT_THAT(victims_of_a_gang(), ElementsAre("b1", "b2"));
}

TEST_F(Evictions, NobodyGoesBecauseALowerGangHoldsRoomThatItNeverTakes) {
  for (const char* node : {"a1", "a2", "b1"}) run_on(node, node, 8, 5);
  gang("low", 1, 0);
  pass(1);
  EXPECT_THAT(victims_of_a_gang(), IsEmpty());
  pass(40);
  EXPECT_THAT(evicted_, ElementsAre("b1"));
}

TEST_F(Evictions, AVictimGangGoesWhole) {
  add_victim_gang("replicas: 3");
  EXPECT_THAT(victims_of_a_gang(), ElementsAre("v0", "v1", "v2"));
  EXPECT_THAT(warnings_, Contains(AllOf(HasSubstr("v2: evicted"), HasSubstr("a gang goes whole"))));
}

TEST_F(Evictions, PodsAboveAGangsMinimumGoAlone) {
  add_victim_gang("{replicas: 3, minReplicas: 1}", "enableInTreeAutoscaling: true");
  EXPECT_THAT(victims_of_a_gang(), ElementsAre("v0", "v1"));
}

TEST_F(Evictions, AfterARestartVictimsOnTheirWayOutAreWaitedFor) {
  fill_all();
  terminate(pods_["a1"]);
  terminate(pods_["a2"]);
  EXPECT_THAT(victims_of_a_gang(), IsEmpty());
  EXPECT_EQ(reserved(), "a1 a2");
  // These never go. The room is given up, but nobody else is evicted.
  pass(3600);
  EXPECT_THAT(evicted_, IsEmpty());
  EXPECT_EQ(reserved(), "b1 b2");
}

TEST_F(Evictions, AfterARestartTheRoomThatVictimsHaveLeftIsStillKept) {
  fill_all();
  apply(Leading{false});
  remove("b1");
  terminate(pods_["b2"]);
  gang("x", 2, 0, kOneRack,
       "{spec: {priority: 10}, status: {conditions: [{type: PodScheduled, message: connection refused}]}}");
  put(gpu_pod("replacement", 8, "", waited(0)));
  apply(Leading{true});
  EXPECT_EQ(reserved(), "b1 b2");
  EXPECT_EQ(promised("replacement"), "none");
}

TEST_F(Evictions, TwoGangsDoNotCountOnTheSameVictims) {
  fill_all();
  gang("z", 2, 0, kOneRack, kHigh);
  EXPECT_THAT(victims_of_a_gang(), ElementsAre("a1", "a2", "b1", "b2"));
}

TEST_F(Evictions, ASinglePodTakesItsVictimsGangAlongAndKeepsTheRoom) {
  add_victim_gang("replicas: 3");
  const Json pod = gpu_pod("p", 8, "", waited(0, kHigh));
  put(pod);
  ASSERT_EQ(preempt(pod, {{"a1", {uid("v0")}}}), "a1");
  pass(1);
  EXPECT_THAT(evicted_, ElementsAre("v1", "v2"));
  remove("v0");
  pass(0);
  EXPECT_EQ(promised("p"), "a1");
}

TEST_F(Evictions, OnlyAHigherPriorityTakesWhatAnotherHasEvictedFor) {
  fill_all();
  ASSERT_THAT(victims_of_a_gang(), ElementsAre("b1", "b2"));
  remove("b1");
  EXPECT_EQ(try_out(8, "", "spec: {priority: 10}"), "kept_for_gang");
  EXPECT_EQ(try_out(8, "", "spec: {priority: 11}"), "b1");
}

TEST_F(Evictions, AGangThatLacksAVolumeDoesNotStandInTheWayOfItsLike) {
  fill_all();
  gang("no-volume", 2, 9, kOneRack,
       "{spec: {priority: 10}, status: {conditions: [{type: PodScheduled, message: 0/4 nodes are available - "
       "claim not found}]}}");
  EXPECT_THAT(victims_of_a_gang(), ElementsAre("b1", "b2"));
}

}  // namespace
}  // namespace rayberth
