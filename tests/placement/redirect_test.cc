// A single pod whose best node is not in kube-scheduler's sample.

#include "tests/placement/placement_fixture.h"

namespace rayberth {
namespace {

constexpr const char* kSampled = "spec: {schedulerName: rayberth-sampled}";

// The sample is 100 nodes of a model that some pods need. `plain` is outside it.
class Redirect : public PlacementFixture {
 protected:
  void SetUp() override {
    Strings names;
    for (int i = 0; i < 100; ++i)
      add_node(names.emplace_back(fmt::format("t{:02}", i)), 2, "nvidia.com/gpu.product=Tesla-T4");
    sample_ = join(names, " ");
    add_node("plain", 8, "nvidia.com/gpu.product=NVIDIA-L4");
    for (int i = 0; i < 20; ++i) put_on("elsewhere", gpu_pod(fmt::format("picky{}", i), 1, "gpu-model=T4"));
  }

  const Json pod_ = gpu_pod("p", 1, "", kSampled);
  std::string sample_;
};

TEST_F(Redirect, ThePodIsPromisedTheBetterNodeAndTakesItOnItsReturn) {
  ASSERT_EQ(answer(pod_, sample_), "better_node");
  EXPECT_EQ(promised("p"), "plain");
  EXPECT_THAT(pass(0), ElementsAre("p"));
  EXPECT_EQ(nominations_["p"], "plain");
  ASSERT_EQ(answer(pod_, "plain"), "plain");
  EXPECT_EQ(bind("p", "plain"), Step::kBind);
  EXPECT_EQ(free_gpus("plain"), 7);
}

TEST_F(Redirect, APodThatKubeSchedulerKeepsOffTheBetterNodeTakesItsSample) {
  ASSERT_EQ(answer(pod_, sample_), "better_node");
  EXPECT_EQ(answer(pod_, sample_), "t00");
  EXPECT_EQ(free_gpus("plain"), 8);
}

TEST_F(Redirect, TheRefusalEvictsNobodyButALaterLackOfRoomCan) {
  put_on("t00", gpu_pod("victim", 2, "", "spec: {priority: -1}"));
  add_node("t100", 2, "nvidia.com/gpu.product=Tesla-T4");
  ASSERT_EQ(answer(pod_, sample_ + " t100"), "better_node");
  EXPECT_EQ(preempt(pod_, {{"t00", {uid("victim")}}}), "none");
  EXPECT_EQ(promised("p"), "plain");
  EXPECT_THAT(pass(0), testing::Contains("p"));
  EXPECT_EQ(preempt(pod_, {{"t00", {uid("victim")}}}), "t00");
}

TEST_F(Redirect, AnOfferThatLeavesNoNodeOutIsTaken) {
  EXPECT_EQ(answer(pod_, "t00 t01"), "t00");
  EXPECT_EQ(answer(gpu_pod("sees-every-node", 1), sample_), "t00");
}

TEST_F(Redirect, ANodeThatThePodMayNotUseIsNotBetter) {
  EXPECT_EQ(answer(gpu_pod("picky", 1, "gpu-model=T4", kSampled), sample_), "t00");
  put(merged(gpu_node("plain", 8), yaml("spec: {taints: [{key: theirs, effect: NoSchedule}]}")));
  EXPECT_EQ(answer(pod_, sample_), "t00");
}

TEST_F(Redirect, RoomThatIsNominatedForAnotherPodIsNotBetter) {
  put(gpu_pod("nominee", 8, "", "{spec: {schedulerName: other}, status: {nominatedNodeName: plain}}"));
  EXPECT_EQ(answer(pod_, sample_), "t00");
}

TEST_F(Redirect, DuringABacklogThePodTakesItsSample) {
  // They fit nowhere, and want no GPU, which would change the nodes' costs.
  const auto refuse = [&](int i) {
    put(gpu_pod(fmt::format("refused{}", i), 0, "zone=nowhere",
                "status: {conditions: [{type: PodScheduled, status: 'False', message: No such zone}]}"));
  };
  for (int i = 0; i < 32; ++i) refuse(i);
  EXPECT_EQ(answer(gpu_pod("before", 1, "", kSampled), sample_), "better_node");
  refuse(32);
  EXPECT_EQ(answer(pod_, sample_), "t00");
}

TEST_F(Redirect, ATighterFitAloneIsNotWorthASecondCycle) {
  apply(Gone{Kind::kNode, "plain"});
  add_node("tight", 1, "nvidia.com/gpu.product=Tesla-T4");
  EXPECT_EQ(answer(pod_, sample_), "t00");
}

using RedirectAmongLikeNodes = PlacementFixture;

TEST_F(RedirectAmongLikeNodes, AWholeNodeIsSparedOnlyOnceFewAreLeft) {
  Strings sample;
  for (int i = 0; i < 100; ++i) add_node(sample.emplace_back(fmt::format("n{:02}", i)), 8);
  add_node("begun", 8);
  put_on("begun", gpu_pod("first", 6));
  const auto fill = [&](int from, int to) {
    for (int i = from; i < to; ++i) {
      add_node(fmt::format("full{}", i), 8);
      put_on(fmt::format("full{}", i), gpu_pod(fmt::format("large{}", i), 8));
    }
  };
  fill(0, 300);
  EXPECT_EQ(answer(gpu_pod("early", 1, "", kSampled), join(sample, " ")), "n00");
  apply(Gone{Kind::kPod, uid("early")});
  fill(300, 450);
  EXPECT_EQ(answer(gpu_pod("late", 1, "", kSampled), join(sample, " ")), "better_node");
  EXPECT_EQ(promised("late"), "begun");
}

}  // namespace
}  // namespace rayberth
