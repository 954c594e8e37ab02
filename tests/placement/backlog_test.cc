// Many gangs that wait: their gates, and the work that they cause.

#include "tests/placement/gang_fixture.h"

namespace rayberth {
namespace {

constexpr const char* kBehindOurGate = "spec: {schedulingGates: [{name: rayberth.io/queue}]}";

class Backlog : public GangFixture {
 protected:
  Pods gated(const std::string& name, int count, const std::string& rules = kOneRack,
             const std::string& size = "") {
    return group(name, count, rules, size, "{}", kBehindOurGate);
  }
  size_t visible(const std::string& prefix) {
    return std::ranges::count_if(ungated_, [&](const std::string& pod) { return pod.starts_with(prefix); });
  }
  // The distinct failures that waiting gangs have. Keeping them keeps their addresses from being used again.
  std::set<std::shared_ptr<Diagnosis>> failures() {
    pass(2);
    std::set<std::shared_ptr<Diagnosis>> all;
    for (const Gang* gang : view().queue.waiting()) all.insert(std::get<Waiting>(gang->phase).diagnosis);
    return all;
  }
};

TEST_F(Backlog, OnAQuietClusterEveryGateIsLiftedAtOnce) {
  gated("fits", 2);
  gated("waits", 5);
  pass(0);
  EXPECT_EQ(ungated_.size(), 7);
}

TEST_F(Backlog, TheFirstGangsOnEachKindOfHardwareAreShown) {
  configure("queue: {visiblePods: 8}");
  for (int i = 0; i < 10; ++i) gated(fmt::format("h{}-", i), 2, "gang=true;gpu-model=H100");
  for (int i = 0; i < 10; ++i) gated(fmt::format("l{}-", i), 6, "gang=true;gpu-model=L4");
  pass(5);
  EXPECT_THAT(ungated_, AllOf(testing::SizeIs(10), IsSupersetOf({"h0-0", "h1-1", "l0-5"})));
  EXPECT_EQ(scheduler().stats(now_).gated_pods, 70);
  EXPECT_THAT(warnings_, Contains(HasSubstr("l9-0: the gang would not fit")));

  for (const char* pod : {"h0-0", "h0-1"}) remove(pod);
  pass(1);
  EXPECT_EQ(visible("h"), 6);
  EXPECT_EQ(visible("h2-"), 2);
}

TEST(PodsInView, ALargeClusterShowsFewerUnlessANumberIsSet) {
  QueueSettings settings;
  for (const auto& [nodes, pods] : {std::pair{0, 64}, {1250, 64}, {2500, 32}, {5000, 16}, {50'000, 16}})
    EXPECT_EQ(settings.pods_in_view(nodes), pods) << nodes;
  EXPECT_TRUE(settings.is_backlog(9, 5000));
  settings.visible_pods = 64;
  EXPECT_EQ(settings.pods_in_view(5000), 64);
  EXPECT_FALSE(settings.is_backlog(32, 5000));
}

TEST_F(Backlog, AGatedGangStartsWhenItsRoomAppears) {
  configure("{queue: {visiblePods: 0}, topology: {levels: [block, rack]}}");
  SetUp();
  fill("a1 b1 b2 b3 c1 c2");
  gated("first", 5);
  const Pods pods = gated("second", 2);
  pass(5);
  ASSERT_EQ(visible("second"), 0);
  remove("a1");
  EXPECT_EQ(plan_of(pods), "a1 a2");
  EXPECT_EQ(visible("second"), 2);
}

TEST_F(Backlog, AnIncompleteGangIsShownOnlyIfItIsSmall) {
  gated("large", 255, kOneRack, "replicas: 256");
  gated("small", 3, kOneRack, "replicas: 4");
  pass(5);
  EXPECT_THAT(ungated_, UnorderedElementsAre("small0", "small1", "small2"));
  EXPECT_THAT(warnings_, Contains("large0: waiting for the rest of the gang to be created: 256 pods in all"));
}

TEST_F(Backlog, NoGateOutlivesItsUse) {
  configure("queue: {visiblePods: 0}");
  const Pods pods = gated("x", 3, kOneRack, "replicas: 4");
  pass(5);
  ASSERT_THAT(ungated_, IsEmpty());
  put(merged(pods[0], yaml("metadata: {annotations: null}")));
  put(merged(pods[1], yaml("metadata: {ownerReferences: null}")));
  put(merged(pods[2], yaml("{metadata: {name: foreign}, spec: {schedulerName: volcano}}")));
  pass(1);
  EXPECT_THAT(ungated_, UnorderedElementsAre("x0", "x1", "foreign"));
}

TEST_F(Backlog, AGangWaitsForSomeoneElsesGate) {
  const Pods pods = group("x", 2, kOneRack, "", "{}",
                          "spec: {schedulingGates: [{name: other}, {name: rayberth.io/queue}]}");
  pass(5);
  expect_nothing_held();
  for (const Json& pod : pods) put(merged(pod, yaml(kBehindOurGate)));
  EXPECT_EQ(plan_of(pods), "a1 a2");
}

TEST_F(Backlog, GangsOfOneShapeShareAFailureUntilAChangeCouldHelp) {
  fill("a1 a2 b1 b2 b3 b4 c1 c2 c3");
  put(gpu_node("cpu", 0));
  for (int i = 0; i < 100; ++i) gated(fmt::format("g{}-", i), 3 + (i % 2));
  const auto before = failures();
  EXPECT_EQ(before.size(), 2);

  put_on("cpu", gpu_pod("unrelated", 0));
  remove("unrelated");
  put(gpu_node("more-cpu", 0));
  remove("a1");
  remove("b1");
  EXPECT_EQ(failures(), before);
  remove("c1");
  EXPECT_THAT(failures(), AllOf(testing::SizeIs(2), testing::Ne(before)));
  pass(61);
  EXPECT_GT(scheduler().next_deadline(), now_ + std::chrono::minutes(3));
}

TEST_F(Backlog, ACallIsAnsweredBeforeTheWholeBacklogIsPlanned) {
  for (int i = 0; i < 1000; ++i) add_node(fmt::format("n{}", i), 0);
  Pods last;
  for (int i = 0; i < 50; ++i) last = gated(fmt::format("g{}-", i), 2, fmt::format("gang=true;zone=z{}", i));
  EXPECT_EQ(answer(last[0]), "not_planned_yet");
  EXPECT_THAT(pass(2), ElementsAre("g49-0"));
  EXPECT_EQ(answer(last[0]), "larger_than_any_domain");
}

}  // namespace
}  // namespace rayberth
