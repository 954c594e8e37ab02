// Quarantines and gangs that never start, over hours.

#include "tests/placement/queue_fixture.h"

namespace rayberth {
namespace {

constexpr const char* kNoImage = "containerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]";

class Health : public QueueFixture {
 protected:
  void reject_on(const std::string& node, const std::string& namespace_name = "default",
                 bool was_ours = true) {
    const PodRef pod{namespace_name, "p", uid("p")};
    if (was_ours) bind(pod.name, node);
    apply(RejectionSeen{pod, node, "UnexpectedAdmissionError"});
    pass(0);
  }
  std::string closed() {
    Nodes nodes = cluster().nodes();
    std::erase_if(nodes, [](const NodeState* node) { return !node->closing; });
    return names_of(nodes);
  }
  void show(const Pods& pods, const std::string& nodes, const std::string& status) {
    for (size_t i = 0; i < pods.size(); ++i) {
      put_on(split(nodes, ' ').at(i),
             merged(pods[i],
                    yaml(fmt::format("status: {{conditions: null, phase: Pending, startTime: '{}', {}}}",
                                     format_timestamp(now_), status))));
    }
  }
};

TEST_F(Health, AQuarantineDoublesAndIsForgottenAfterADay) {
  for (const int minutes : {5, 10, 20}) {
    reject_on("a1");
    reject_on("a1");
    pass((minutes * 60) - 1);
    EXPECT_EQ(closed(), "a1");
    pass(1);
    EXPECT_EQ(closed(), "");
  }
  pass(86'401);
  reject_on("a1");
  pass(300);
  EXPECT_EQ(closed(), "");
}

TEST_F(Health, OnlyOurOwnBindingsCountAndOneTenantsWordClosesTwoNodes) {
  for (const char* name : {"c1", "c2", "c3", "c4"}) add_node(name, 8);
  reject_on("c1", "default", false);
  EXPECT_EQ(closed(), "");
  for (const char* name : {"a1", "a2", "b1", "b2", "c1"}) reject_on(name);
  EXPECT_EQ(closed(), "a1 a2");
  EXPECT_EQ(try_out(8), "c2");
  for (const char* name : {"b1", "b2", "c1"}) reject_on(name, "other");
  EXPECT_EQ(closed(), "a1 a2 b1 b2");
}

TEST_F(Health, AGangGivesItsRoomBackOnlyOnceItIsClearThatItDoesNotStart) {
  const std::vector<std::pair<std::string, int>> cases = {
      {kNoImage, 30},
      {"", 30},
      {"initContainerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]", 30},
      {"containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]", 360},
      {"initContainerStatuses: [{state: {running: {}}}]", 0}};
  for (const auto& [status, minutes] : cases) {
    configure("{}");
    SetUp();
    evicted_.clear();
    fill("b1 b2");
    show(gang("stuck", 2, 0), "a1 a2", status);
    gang("next", 2, 0);
    pass(((minutes == 0 ? 600 : minutes) * 60) - 2);
    EXPECT_THAT(evicted_, IsEmpty()) << status;
    pass(5);
    EXPECT_EQ(evicted_.size(), minutes == 0 ? 0U : 2U) << status;
  }
}

TEST_F(Health, ItKeepsRoomThatNobodyWaitsForAndAReplacementSaysNothingOfTheOthers) {
  const Pods pods = gang("old", 2, 0);
  show({pods[0]}, "a1", "containerStatuses: [{state: {running: {}}}]");
  show(gang("idle", 2, 0), "b1 b2", kNoImage);
  pass(3600);
  show({pods[1]}, "a2", kNoImage);
  pass(3600);
  EXPECT_THAT(evicted_, IsEmpty());
  gang("first", 2, 0);
  gang("second", 2, 0);
  pass(60);
  EXPECT_THAT(evicted_, testing::UnorderedElementsAre("idle0", "idle1"));
}

TEST_F(Health, AGangThatNeverStartedEvictsNobodyUntilItHasOtherImages) {
  fill("b1 b2");
  const auto stuck = [&](const char* image) {
    Pods pods = gang("stuck", 2, 0, kOneRack, "spec: {priority: 9}");
    for (Json& pod : pods) {
      pod.edit("spec").edit("containers").edit_items()[0].edit("image") = image;
      remove(name(pod));
      put(pod);
    }
    return pods;
  };
  show(stuck("typo"), "a1 a2", kNoImage);
  const Pods next = gang("next", 2, 0);
  pass(1805);
  ASSERT_THAT(std::exchange(evicted_, {}), testing::SizeIs(2));
  stuck("typo");
  EXPECT_EQ(place(next), "a1 a2");
  pass(3 * 3600);
  EXPECT_THAT(evicted_, IsEmpty());
  stuck("mended");
  pass(5);
  EXPECT_THAT(evicted_, testing::SizeIs(2));
}

}  // namespace
}  // namespace rayberth
