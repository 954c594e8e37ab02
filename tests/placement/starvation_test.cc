// Nothing that fits starves, nobody passes out of turn, and no room is kept in vain.

#include <deque>

#include "tests/placement/queue_fixture.h"

namespace rayberth {
namespace {

constexpr const char* kGated = "spec: {schedulingGates: [{name: rayberth.io/queue}]}";

class Starvation : public QueueFixture {
 protected:
  // Fills the nodes with pods of one GPU, of which the first are the oldest.
  void fill_with_small_pods(const std::string& nodes) {
    const Strings names = split(nodes, ' ');
    for (size_t i = 0; i < 8 * names.size(); ++i)
      add_small(names[i % names.size()], 60 - static_cast<int>(i));
  }
  void add_small(const std::string& node, int lasts = 0) {
    run_on(node, small_.emplace_back(node, fmt::format("s{}", ++made_)).second, 1, lasts);
  }
  // The oldest on the node ends, and a new one takes whatever it is let into.
  void turn_over(const std::string& node) {
    const auto oldest = std::ranges::find(small_, node, &Small::first);
    if (oldest == small_.end()) return;
    remove(oldest->second);
    small_.erase(oldest);
    pass(1);
    for (std::string open = try_out(1); open.size() == 2; open = try_out(1)) add_small(open);
  }
  void keep_only(const std::string& nodes) {
    for (const char* node : {"a1", "a2", "b1", "b2"}) {
      if (!nodes.contains(node)) apply(Gone{Kind::kNode, node});
    }
  }
  // A worker of the RayCluster that was bound an hour ago.
  void run_worker(const Json& owner, const std::string& name, const std::string& node,
                  const std::string& rules = kOneRack) {
    put_on(node, owned_by(owner, gpu_pod(name, 8, rules,
                                         "metadata: {creationTimestamp: '" +
                                             format_timestamp(now_ - std::chrono::hours(1)) + "'}")));
  }

  using Small = std::pair<std::string, std::string>;  // Its node and its name.
  std::deque<Small> small_;
  int made_ = 0;
};

TEST_F(Starvation, AReplacementReservesNoSiblingsNode) {
  const Json owner = ray_cluster("x", "replicas: 2");
  put(owner);
  put(head_of(owner, "elsewhere"));
  run_worker(owner, "x0", "a1");
  run_on("a2", "other", 4, 6000);
  put(owned_by(owner, gpu_pod("x1", 8, kOneRack, waited(5))));
  EXPECT_EQ(reserved(), "a2");
}

TEST_F(Starvation, AGroupThatAsksForMoreThanItsRackHasReservesNothing) {
  const Json owner =
      ray_cluster("x", "{replicas: 3, minReplicas: 1, maxReplicas: 9}", "enableInTreeAutoscaling: true");
  put(owner);
  put(head_of(owner, "elsewhere"));
  run_worker(owner, "x0", "a1");
  run_worker(owner, "x1", "a2");
  put(owned_by(owner, gpu_pod("x2", 8, kOneRack, waited(9))));
  EXPECT_EQ(reserved(), "");
  fill("b1");
  gang("w", 2, 5, "gang=true", "spec: {nodeSelector: {rack: r2}}");
  EXPECT_EQ(reserved(), "b1 b2");
}

TEST_F(Starvation, AGangThatWasRuledOutKeepsNothingUntilANodeChanges) {
  keep_only("a1 a2");
  const Pods pods = gang("x", 2, 5);
  ASSERT_EQ(plan_of(pods), "a1 a2");
  pass(120);
  ASSERT_EQ(answer(gpu_pod("probe", 1)).size(), 2);
  remove("probe");
  run_on("a1", "small", 1, 0);
  pass(600);
  EXPECT_EQ(reserved(), "");
  EXPECT_EQ(try_out(8), "a2");
  for (const char* name : {"a1", "a2"}) add_node(name, 8, "rack=r1,mended=true");
  EXPECT_EQ(reserved(), "a1 a2");
}

TEST_F(Starvation, AGangReservesOnlyWhereItsVolumesAre) {
  volumes_ = {{{{{"rack", Requirement::Operator::kIn, {"r2"}}}}}};
  run_on("a1", "young", 8, 1);
  fill("b1 b2");
  gang("x", 2, 5);
  EXPECT_EQ(reserved(), "b1 b2");
}

TEST_F(Starvation, RoomThatWaitsForASlowVictimIsOpenLikeAnyReservation) {
  keep_only("a1 a2");
  const Json victim = run_on("a1", "slow", 1, 5, "", "spec: {priority: -1}");
  const Pods pods = gang("x", 2, 5);
  pass(2);
  ASSERT_THAT(evicted_, ElementsAre("slow"));
  terminate(victim, 30 * 86'400);
  pass(5);
  EXPECT_EQ(try_out(1), "kept_for_gang");
  EXPECT_EQ(try_out(1, "", "spec: {priority: -1}"), "kept_for_gang");
  EXPECT_EQ(try_out(1, "max-runtime=31d"), "kept_for_gang");
  EXPECT_EQ(try_out(8, "", "spec: {priority: 1000}"), "a2");
  ASSERT_EQ(answer(gpu_pod("short", 8, "max-runtime=1h")), "a2");
  pass(1);
  run_on("a2", "short", 8, 0, "max-runtime=1h");
  pass(1800);
  EXPECT_EQ(scheduler().stats(now_).evicting_jobs, 1);
  for (const char* pod : {"short", "slow"}) remove(pod);
  EXPECT_EQ(plan_of(pods), "a1 a2");
  EXPECT_THAT(evicted_, ElementsAre("slow"));
}

TEST_F(Starvation, NobodyIsEvictedForRoomThatAHigherPriorityWouldTake) {
  keep_only("a1");
  run_on("a1", "low", 8, 5, "", "spec: {priority: -1}");
  gang("polite", 1, 0, kOneRack, "spec: {priority: 9, preemptionPolicy: Never}");
  gang("x", 1, 5);
  pass(120);
  EXPECT_THAT(evicted_, IsEmpty());
  remove("polite0");
  pass(2);
  EXPECT_THAT(evicted_, ElementsAre("low"));
}

TEST_F(Starvation, GrowthTakesItsTurnAndAReplacementGoesFirstWithinItsPriority) {
  for (const auto& [grows, priority, first] :
       {std::tuple{true, 0, "w0"}, {true, 9, "w0"}, {false, 0, "x1"}, {false, 9, "w0"}}) {
    configure("queue: {preempt: false}");
    SetUp();
    fill("b1 b2");
    const Json owner = ray_cluster("x", grows ? "replicas: 1" : "replicas: 2");
    put(owner);
    put(head_of(owner, "elsewhere"));
    run_worker(owner, "x0", "a1");
    if (grows) fill("a2");
    if (!grows) run_worker(owner, "a2", "a2");
    gang("w", 1, 30, kOneRack, fmt::format("spec: {{priority: {}}}", priority));
    put(ray_cluster("x", "replicas: 2"));
    pass(1);
    put(owned_by(owner, gpu_pod("x1", 8, kOneRack, waited(0))));
    remove("a2");
    pass(1);
    EXPECT_EQ(promised(first), "a2") << grows << priority;
  }
}

TEST_F(Starvation, NoNumberOfOtherKindsKeepsAGangFromReserving) {
  run_on("a1", "busy", 8, 5);
  fill("b1 b2");
  for (int i = 0; i < 100; ++i) {
    const std::string pool = fmt::format("pool{}", i);
    add_node(pool, 0, "pool=" + pool);
    run_on(pool, "on-" + pool, 0, 5);
    put(gpu_pod("for-" + pool, 0, "",
                waited(9, fmt::format("spec: {{nodeSelector: {{pool: {0}}}, tolerations: [{{key: {0}}}], "
                                      "containers: [{{resources: {{limits: {{cpu: 64}}}}}}]}}",
                                      pool))));
  }
  gang("x", 2, 5);
  EXPECT_THAT(reserved(), AllOf(HasSubstr("pool99"), HasSubstr("a1 a2")));
  EXPECT_EQ(scheduler().stats(now_).reserving_jobs, 101);
}

TEST_F(Starvation, NoNumberOfFruitlessSearchesKeepsAGangFromPreempting) {
  fill("a1 a2 b1 b2");
  add_node("t", 8, "pool=t");
  run_on("t", "low", 8, 5, "", "spec: {priority: -1}");
  for (int i = 0; i < 10'000; ++i) run_on("elsewhere", fmt::format("many{}", i), 0, 5);
  for (int i = 0; i < 120; ++i)
    gang(fmt::format("g{}-", i), 1, 9, kOneRack, fmt::format("spec: {{tolerations: [{{key: k{}}}]}}", i));
  gang("x", 1, 5, "gang=true");
  for (int i = 0; i < 30 && evicted_.empty(); ++i) {
    remove(fmt::format("many{}", i));
    pass(1);
  }
  EXPECT_THAT(evicted_, ElementsAre("low"));
}

TEST_F(Starvation, AGatedPodThatCouldPreemptIsShownToKubeScheduler) {
  fill("a1 a2 b1 b2");
  for (int i = 0; i < 70; ++i) put(gpu_pod(fmt::format("old{}", i), 4, "", kGated));
  pass(5);
  const Json urgent = merged(yaml(kGated), yaml("spec: {priority: 1000}"));
  put(gpu_pod("huge", 9, "", to_json(urgent)));
  put(gpu_pod("second", 8, "", to_json(urgent)));
  put(gpu_pod("polite", 8, "", to_json(merged(urgent, yaml("spec: {preemptionPolicy: Never}")))));
  pass(5);
  EXPECT_THAT(ungated_, AllOf(Contains("second"), Not(Contains("polite")), Not(Contains("old69"))));
}

TEST_F(Starvation, TheLimitOnHoldsLetsNobodyPass) {
  configure("groups: {holdsPerNamespace: 1}");
  SetUp();
  const Pods first = gang("x", 2, 9);
  const Pods second = gang("w", 2, 8);
  ASSERT_EQ(plan_of(first) + ' ' + plan_of(second), "a1 a2 b1 b2");
  EXPECT_EQ(try_out(1), "reserved");
  EXPECT_THAT(pass(1), Not(Contains("w0")));
  place(first);
  EXPECT_THAT(pass(1), Contains("w0"));
  EXPECT_EQ(place(second), "b1 b2");
}

TEST_F(Starvation, HoldsThatGetNowhereKeepNoMoreThanTheirOwnRoom) {
  configure("groups: {holdsPerNamespace: 1}");
  SetUp();
  gang("x", 2, 9);
  const Pods second = gang("w", 2, 8);
  ASSERT_EQ(plan_of(second), "b1 b2");
  pass(13);
  EXPECT_EQ(plan_of(second), "none none");
  EXPECT_EQ(try_out(8), "b1");
}

TEST_F(Starvation, APodOrGangOfAnySizeStartsUnderAStream) {
  for (const auto& [count, gpus] : {std::pair{0, 2}, {0, 4}, {2, 2}}) {
    configure("{}");
    small_.clear();
    SetUp();
    fill_with_small_pods("a1 a2 b1 b2");
    Pods pods = count == 0 ? Pods(1, gpu_pod("x0", gpus, "", waited(5)))
                           : group("x", count, "gang=true", "", "{}", waited(5), gpus);
    put(pods.front());
    for (int i = 0; i < 16 && promised("x0") == "none"; ++i)
      turn_over(Strings{"a1", "a2", "b1", "b2"}[i % 4]);
    EXPECT_NE(promised("x0"), "none") << count << " of " << gpus;
  }
}

TEST_F(Starvation, ASmallJobReservesOnlyOnceItHasBeenPassed) {
  keep_only("a1");
  run_on("a1", "old", 7, 60);
  put(gpu_pod("pair", 2, "", waited(5, kGated)));
  EXPECT_EQ(reserved(), "");
  run_on("a1", "young", 1, 0);
  pass(1);
  EXPECT_EQ(reserved(), "a1");
}

TEST_F(Starvation, ANewLeaderLetsNobodyIntoTheRoomThatTheLastReserved) {
  keep_only("a1 a2");
  fill("a1");
  apply(Leading{false});
  gang("x", 2, 5, kOneRack, "metadata: {annotations: {status.rayberth.io/reserved: a1 a2}}");
  put(gpu_pod("older", 1, "", waited(6, kGated)));
  apply(Leading{true});
  pass(1);
  EXPECT_EQ(promised("older"), "none");
  EXPECT_EQ(try_out(1), "kept_for_gang");
}

TEST_F(Starvation, AHeadStartsUnderAStream) {
  fill_with_small_pods("a1 a2 b1 b2");
  const Json owner = whole_cluster("c", "", {}, 4);
  put(owner);
  put(pods_of(owner, waited(5, "spec: {schedulerName: rayberth}")).front());
  for (int i = 0; i < 16 && promised("c-head") == "none"; ++i)
    turn_over(Strings{"a1", "a2", "b1", "b2"}[i % 4]);
  EXPECT_NE(promised("c-head"), "none");
}

TEST_F(Starvation, AReservationDoesNotHopBetweenNodes) {
  keep_only("a1 a2");
  fill_with_small_pods("a1 a2");
  put(gpu_pod("x", 8, "", waited(5)));
  for (int i = 0; i < 9 && promised("x") == "none"; ++i) {
    const std::string node = reserved();
    turn_over(node == "a1" ? "a2" : "a1");
    turn_over(node);
  }
  EXPECT_NE(promised("x"), "none");
}

TEST_F(Starvation, AMoveNeverPutsOffTheLatestStart) {
  fill("b1 b2");
  run_on("a1", "declared", 8, 600, "max-runtime=12h");
  put(gpu_pod("x", 8, "", waited(5)));
  run_on("a2", "young", 4, 0, "", "spec: {nodeSelector: {rack: r1}}");
  put(gpu_pod("x", 8, "", waited(5, "metadata: {annotations: {status.rayberth.io/reserved: a1}}")));
  EXPECT_EQ(reserved(), "a1");
  run_on("a2", "young", 4, 0, "max-runtime=1h");
  EXPECT_EQ(reserved(), "a2");
  EXPECT_EQ(annotations_["x status.rayberth.io/reserved"], "a2");
  remove("young");
  pass(1);
  EXPECT_EQ(annotations_["x status.rayberth.io/reserved"], "");
}

TEST_F(Starvation, APodThatWasKeptOffIsWokenWhenTheReserverPreemptsElsewhere) {
  keep_only("a1 a2");
  run_on("a1", "peer", 4, 1, "", "spec: {priority: 5}");
  run_on("a2", "low", 8, 600);
  const Json large = gpu_pod("large", 8, "", waited(5, "spec: {priority: 5}"));
  put(large);
  ASSERT_EQ(reserved(), "a1");
  put(gpu_pod("small", 1));
  ASSERT_EQ(answer(gpu_pod("small", 1)), "kept_for_gang");
  pass(5);
  ASSERT_EQ(preempt(large, {{"a2", {uid("low")}}}), "a2");
  EXPECT_THAT(pass(1), Contains("small"));
}

TEST_F(Starvation, AForecastStartsEveryGangThatFitsThoughItsRationRunsShort) {
  constexpr int kGangs = 1200;
  apply(Leading{false});
  keep_only("");
  for (int i = 0; i < 2 * kGangs; ++i) add_node(fmt::format("n{}", i), 8, "rack=r");
  for (int i = 0; i <= kGangs; ++i) gang(fmt::format("g{}-", i), 2, 0, "gang=true");
  std::map<std::string_view, int> states;
  std::set<std::string> nodes;
  const Report report = scheduler().report({}, now_);
  for (const QueuedJob& job : report.queue) {
    ++states[job.state];
    nodes.insert(job.nodes.begin(), job.nodes.end());
  }
  EXPECT_THAT(states, ElementsAre(testing::Pair("starting", kGangs), testing::Pair("waiting", 1)));
  EXPECT_EQ(nodes.size(), 2 * kGangs);
}

TEST_F(Starvation, WhatIsUnschedulableIsPlannedAgainEveryFewMinutes) {
  fill("a1 a2 b1 b2");
  gang("x", 1, 0);
  pass(100);
  // The change that should wake it goes unnoticed.
  for (const auto& [id, pod] : view().cluster.pods()) {
    if (pod.node == nullptr || pod.node->node.name != "a1") continue;
    scheduler().apply(Gone{Kind::kPod, id}, now_);
    break;
  }
  const_cast<Cluster&>(view().cluster).take_changes();
  pass(190);
  EXPECT_EQ(promised("x0"), "none");
  pass(15);
  EXPECT_EQ(promised("x0"), "a1");
}

}  // namespace
}  // namespace rayberth
