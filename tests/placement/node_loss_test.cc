// The finer rules for nodes that are going away. The main ones are in tests/cluster.

#include "tests/placement/queue_fixture.h"

namespace rayberth {
namespace {

constexpr const char* kNotice =
    "status: {conditions: [{type: PreemptionScheduled, status: 'True', message: 'Preempt Started: now'}]}";
constexpr const char* kMoves = "required-topology=rack;move-after=10m";

class NodeLoss : public QueueFixture {
 protected:
  void mark(const std::string& node, std::string_view change) {
    put(merged(gpu_node(node, 8, node[0] == 'a' ? "rack=r1" : "rack=r2"), yaml(change)));
  }
  // A gang of two that ran in r1, where a2 has gone. g1 is the replacement.
  Pods crippled(const std::string& rules = kMoves, const std::string& size = "",
                std::string_view spec = "{}") {
    Pods pods = group("g", 2, rules, size, spec, waited(0));
    apply(Gone{Kind::kNode, "a2"});
    put_on("a1", pods[0]);
    return pods;
  }
};

TEST_F(NodeLoss, AHeldNodeThatBeginsToLeaveIsGivenUp) {
  const Pods pods = gang("g", 2, 0);
  ASSERT_EQ(plan_of(pods), "a1 a2");
  mark("a2", "spec: {taints: [{key: karpenter.sh/disrupted, effect: PreferNoSchedule}]}");
  pass(30);
  EXPECT_EQ(plan_of(pods), "b1 b2");
}

TEST_F(NodeLoss, AnEvictionThatABudgetRefusesIsTriedAgainWhileTheNoticeStands) {
  run_on("a1", "first", 1, 5, "drain-seconds=20");
  run_on("b1", "second", 1, 5, "drain-seconds=20");
  protected_ = {"first", "second"};
  for (const char* node : {"a1", "b1"}) mark(node, kNotice);
  pass(20);
  EXPECT_THAT(warnings_, testing::UnorderedElementsAre("first: no", "second: no"));
  mark("b1", "{}");
  protected_.clear();
  pass(20);
  EXPECT_THAT(evicted_, ElementsAre("first"));
}

TEST_F(NodeLoss, TheDefaultDrainCountsUnlessAPodDeclinesIt) {
  configure("drain: {defaultSeconds: 30}");
  mark("a1", "{}");
  run_on("a1", "silent", 1, 5);
  run_on("a1", "declines", 1, 5, "drain-seconds=0");
  run_on("a1", "not-ray", 1, 5, "", "metadata: {labels: null}");
  mark("a1", kNotice);
  pass(5);
  EXPECT_THAT(evicted_, ElementsAre("silent"));
}

TEST_F(NodeLoss, AStandbyEvictsNobodyUntilItLeads) {
  apply(Leading{false});
  run_on("a1", "p", 1, 5, "drain-seconds=20");
  mark("a1", kNotice);
  pass(5);
  EXPECT_THAT(evicted_, IsEmpty());
  apply(Leading{true});
  pass(1);
  EXPECT_THAT(evicted_, ElementsAre("p"));
}

TEST_F(NodeLoss, AGangMovesWhenItsTimeIsUpAndKeepsItsNewRoom) {
  const Pods pods = crippled();
  pass(590);
  EXPECT_THAT(evicted_, IsEmpty());
  pass(20);
  EXPECT_THAT(evicted_, ElementsAre("g0"));
  terminate(merged(pods[0], yaml("spec: {nodeName: a1}")));
  EXPECT_EQ(reserved(), "b1 b2");
  EXPECT_EQ(try_out(8), "kept_for_gang");
}

TEST_F(NodeLoss, AGangMovesLaterIfRoomAppearsLater) {
  fill("b1");
  crippled();
  pass(900);
  EXPECT_THAT(evicted_, IsEmpty());
  remove("b1");
  pass(5);
  EXPECT_THAT(evicted_, ElementsAre("g0"));
}

TEST_F(NodeLoss, AReplicaBeyondTheAutoscalersMinimumMovesNobody) {
  crippled(kMoves, "{replicas: 2, minReplicas: 1, maxReplicas: 2}", "enableInTreeAutoscaling: true");
  pass(900);
  EXPECT_THAT(evicted_, IsEmpty());
}

TEST_F(NodeLoss, AGangThatABudgetCoversStaysWhole) {
  crippled();
  protected_ = {"g0"};
  pass(900);
  EXPECT_THAT(evicted_, IsEmpty());
}

}  // namespace
}  // namespace rayberth
