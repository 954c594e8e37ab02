// Plans that kube-scheduler or the API server will not carry out.

#include "tests/placement/gang_fixture.h"

namespace rayberth {
namespace {

using Reply = BindResult::Outcome;

class SetbacksTest : public GangFixture {
 protected:
  // As the watch and kube-scheduler show the pod once our nomination has landed.
  Json nominated(const Json& pod, const std::string& message = "") {
    Json shown = pod;
    shown.edit("status").edit("nominatedNodeName") = promised(name(pod));
    shown.edit("status").edit("conditions") =
        Json::Array(1, Json::Object{{"type", "PodScheduled"}, {"message", message}});
    put(shown);
    return shown;
  }
  void arrive(const Pods& pods) {
    for (const Json& pod : pods) bind(name(pod), answer(pod));
  }
};

TEST_F(SetbacksTest, WhatRulesOutANodeForTheFirstMemberMovesTheWholeGang) {
  const Pods pods = group("x", 2, kOneRack);
  ASSERT_EQ(plan_of(pods), "a1 a2");
  EXPECT_EQ(answer(nominated(pods[0]), "c1 c2 c3"), "c1");
  EXPECT_EQ(place(pods), "c1 c2");
  EXPECT_THAT(warnings_, IsEmpty());
}

TEST_F(SetbacksTest, ALaterMemberMovesByItselfWithinTheDomain) {
  fill("a1 c1 c2");
  const Pods pods = group("x", 2, kOneRack);
  ASSERT_EQ(bind("x0", answer(pods[0])), Step::kWait);
  EXPECT_EQ(answer(nominated(pods[1]), "a2 b4 c3"), "b4");
  EXPECT_EQ(bind("x1", "b4"), Step::kBind);
}

TEST_F(SetbacksTest, MembersThatEachNeedTheirOwnNodeGetItInOneMoreRound) {
  fill("a1 a2 b1 b2 b3 b4");
  const Pods pods = group("x", 3, "gang=true");
  ASSERT_EQ(plan_of(pods), "c1 c2 c3");
  // With its own node nominated for a sibling, a member is offered none, and we hear only through the watch.
  for (const Json& pod : pods) nominated(pod, "0/9 nodes are available: volume node affinity conflict");
  pass(3);
  expect_nothing_held();
  for (const Json& pod : pods) put(pod);
  EXPECT_THAT(pass(1), UnorderedElementsAre("x0", "x1", "x2"));
  EXPECT_EQ(answer(pods[0], "c3"), "ruled_out");
  EXPECT_EQ(answer(pods[1], "c1 c3"), "ruled_out");
  EXPECT_EQ(answer(pods[2], "c1 c2 c3"), "c2");
  EXPECT_EQ(place(pods), "c3 c1 c2");
}

TEST_F(SetbacksTest, AGangThatKubeSchedulerNeverTakesHoldsNothingAndIsSeldomWoken) {
  const Pods pods = group("x", 2, kOneRack);
  plan_of(pods);
  const Json stuck = nominated(pods[1], "persistentvolumeclaim not found");
  pass(3);
  put(merged(stuck, yaml("status: {nominatedNodeName: null}")));
  pass(1);
  answer(pods[0]);
  // After 10, 20 and 40 s, and then every 80.
  EXPECT_EQ(std::ranges::count(pass(600), "x1"), 9);
  EXPECT_THAT(warnings_, Contains(HasSubstr("of x1 it says: persistentvolumeclaim not found")));
  EXPECT_EQ(scheduler().stats(now_).binding.holds.at(static_cast<size_t>(Binder::Ending::kBroken)), 1);
  expect_nothing_held();
  // Its volume has appeared.
  EXPECT_THAT(answer(pods[1]), testing::MatchesRegex("[abc][1-4]"));
}

TEST_F(SetbacksTest, ABindingThatWouldBeRefusedLeavesNoneBoundAndNothingHeld) {
  api_server_ = [](const Bind& bind) {
    return bind.call.node_name == "c2" ? Reply::kRefused : Reply::kAccepted;
  };
  const Pods pods = group("x", 3, kOneRack);
  arrive({pods[0], pods[2], pods[1]});
  EXPECT_THAT(bindings_, IsEmpty());
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("the Binding of x1 would fail")));
  expect_nothing_held();
  pass(1);
  EXPECT_THAT(split(plan_of(pods), ' '), ElementsAre(testing::_, testing::Ne("c2"), testing::_));
}

TEST_F(SetbacksTest, RoomIsGivenUpAtOnceWhenEveryBindingIsRefused) {
  api_server_ = [](const Bind& bind) { return bind.dry_run ? Reply::kAccepted : Reply::kRefused; };
  arrive(group("x", 3, kOneRack));
  EXPECT_EQ(bindings_.size(), 3);
  expect_nothing_held();
}

TEST_F(SetbacksTest, AMemberRefusedAfterTheOthersAreBoundKeepsItsRoomOnlyForTheTimeOfAHold) {
  api_server_ = [](const Bind& bind) {
    return !bind.dry_run && bind.call.pod.name == "x2" ? Reply::kRefused : Reply::kAccepted;
  };
  const Pods pods = group("x", 3, kOneRack);
  arrive(pods);
  put_on("c1", pods[0]);
  put_on("c2", pods[1]);
  pass(29);
  arrive({pods[2]});
  EXPECT_EQ(answer(gpu_pod("single", 8), "c3"), "reserved");
  EXPECT_THAT(pass(1), Contains("single"));
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("x2: the member's room was released")));
  api_server_ = [](const Bind&) { return Reply::kAccepted; };
  pass(1);
  EXPECT_EQ(place({pods[2]}), "c3");
}

TEST_F(SetbacksTest, ALostPatchIsSentAgain) {
  const Pods pods = group("x", 2, kOneRack, "", "{}", "spec: {schedulingGates: [{name: rayberth.io/queue}]}");
  pass(0);
  apply(PatchLost{uid("x1")});
  EXPECT_THAT(pass(2), ElementsAre("x1"));
  EXPECT_THAT(ungated_, ElementsAre("x0", "x1", "x1"));
}

}  // namespace
}  // namespace rayberth
