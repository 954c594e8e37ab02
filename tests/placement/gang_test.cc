#include "tests/placement/gang_fixture.h"

namespace rayberth {
namespace {

using Gangs = GangFixture;

TEST_F(Gangs, TakeTheSmallestDomainThatHoldsThem) {
  EXPECT_EQ(place(group("x", 3, kOneRack)), "c1 c2 c3");
  EXPECT_EQ(place(group("w", 2, kOneRack)), "a1 a2");
  expect_nothing_held();
}

TEST_F(Gangs, APodThatBecomesAMemberWhileItIsHeldAloneIsPlannedWithItsGang) {
  const Json alone = group("x", 2, "")[0];
  ASSERT_THAT(filter(alone).nodes, testing::SizeIs(1));
  const Pods pods = group("x", 2, kOneRack);
  EXPECT_EQ(answer(pods[0], "c3"), "not_planned_yet");
  EXPECT_EQ(promised("x0"), "none");
  EXPECT_THAT(pass(0), Contains("x0"));
  EXPECT_EQ(place(pods), "a1 a2");
  expect_nothing_held();
}

TEST_F(Gangs, ARunningPodThatIsRelabelledIntoTheGroupCompletesIt) {
  const Pods pods = group("x", 3, kOneRack);
  put_on("b1", merged(pods[0], yaml("metadata: {labels: {ray.io/group: another}}")));
  EXPECT_EQ(plan_of({pods[1], pods[2]}), "none none");
  put_on("b1", pods[0]);
  EXPECT_EQ(plan_of({pods[1], pods[2]}), "b2 b3");
}

TEST_F(Gangs, TwoRacksOfOneNameAreTwoDomains) {
  const FilterAnswer decision = filter(group("x", 5, kOneRack)[0]);
  EXPECT_EQ(decision.message(), "rayberth: the gang would not fit even on empty nodes: 5 pods in one rack");
  pass(0);
  EXPECT_THAT(warnings_, AllOf(testing::SizeIs(5), testing::Each(HasSubstr("rack b1/r2 fits 4 of 5"))));
  expect_nothing_held();
}

TEST_F(Gangs, APreferenceFallsBackLevelByLevel) {
  EXPECT_EQ(place(group("x", 5, "preferred-topology=rack")), "b1 b2 b3 b4 a1");
  EXPECT_EQ(place(group("w", 4, "preferred-topology=rack")), "c1 c2 c3 a2");
}

TEST_F(Gangs, APreferenceStaysWithinTheRequiredDomain) {
  EXPECT_EQ(answer(group("x", 7, "required-topology=block;preferred-topology=rack")[0]),
            "larger_than_any_domain");
}

TEST_F(Gangs, EachMultiHostReplicaIsAGangInADomainOfItsOwn) {
  const Pods pods = group("x", 6, "replica-topology=rack", "{replicas: 2, numOfHosts: 3}");
  EXPECT_EQ(place({pods.begin() + 3, pods.end()}), "b1 b2 b3");
  EXPECT_EQ(place({pods.begin(), pods.begin() + 3}), "c1 c2 c3");
}

TEST_F(Gangs, AnAutoscalingGroupStartsWithItsMinimumAndLeavesRoomToGrow) {
  const Pods pods = group("x", 4, kOneRack, "{minReplicas: 2, replicas: 4, maxReplicas: 3}",
                          "enableInTreeAutoscaling: true");
  answer(pods[0]);
  EXPECT_EQ(answer(pods[2]), "first_gang_not_bound");
  EXPECT_EQ(place({pods[0], pods[1]}), "c1 c2");
  EXPECT_THAT(pass(1), Contains("x2"));
  EXPECT_EQ(place({pods[2]}), "c3");
  EXPECT_EQ(filter(pods[3]).message(), "rayberth: the domain that the group is in is full: rack b2/r1");
  remove("x0");
  EXPECT_THAT(pass(1), Contains("x3"));
  EXPECT_EQ(place({pods[3]}), "c1");
}

TEST_F(Gangs, AnUnboundedGroupTakesTheRoomiestDomain) {
  EXPECT_EQ(place(group("x", 1, kOneRack, "replicas: 1", "enableInTreeAutoscaling: true")), "b1");
}

TEST_F(Gangs, WaitForEveryMemberAndTheHeadAndAreWokenWithTheTrueReason) {
  const Pods pods = group("x", 2, "gang=true", "replicas: 3");
  remove("x-head");
  for (const Json& pod : pods) EXPECT_EQ(answer(pod), "members_missing");
  EXPECT_THAT(pass(1), IsEmpty());
  put(merged(pods[0], yaml("metadata: {name: x2}")));
  EXPECT_THAT(pass(1), UnorderedElementsAre("x0", "x1"));
  for (const Json& pod : pods) EXPECT_EQ(answer(pod), "head_not_bound");
  expect_nothing_held();
  put(head_of(ray_cluster("x", "{}"), "elsewhere"));
  EXPECT_THAT(pass(1), UnorderedElementsAre("x0", "x1", "x2"));
}

TEST_F(Gangs, BadInputWaitsWithItsReasonAndHoldsNothing) {
  EXPECT_EQ(filter(group("a", 2, "required-topology=rakc")[0]).message(),
            "rayberth: no node has the topology label: rakc");
  EXPECT_EQ(answer(gpu_pod("orphan", 1, "gang=true")), "not_a_worker");
  EXPECT_EQ(answer(owned_by(ray_cluster("gone", "{}"), gpu_pod("b", 1, "gang=true"))), "no_raycluster");
  EXPECT_EQ(answer(group("c", 1, "gang=true", "replicas: 513")[0]), "gang_too_large");
  EXPECT_THAT(filter(group("d", 2, "gang=true", "", "{}",
                           "spec: {topologySpreadConstraints: [{whenUnsatisfiable: DoNotSchedule}]}")[0])
                  .message(),
              HasSubstr("hard topology spread"));
  expect_nothing_held();
}

TEST_F(Gangs, MembersThatCannotShareANodeGetOneEach) {
  std::string name;
  for (const char* rule :
       {"{containers: [{ports: [{hostPort: 1}]}]}",
        "{containers: [{}], affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
        "[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {ray.io/group: main}}}]}}}"}) {
    EXPECT_EQ(place(group(name += "x", 2, kOneRack, "", "{}", fmt::format("spec: {}", rule))), "a1 a2");
  }
}

TEST_F(Gangs, HeldRoomIsClosedToOthersUntilTheHoldEnds) {
  const Pods pods = group("x", 9, "gang=true");
  const std::string node = answer(pods[0]);
  EXPECT_EQ(pass(0).size(), 8);
  EXPECT_EQ(answer(gpu_pod("single", 1)), "reserved");
  // Retries do not renew it.
  pass(29);
  EXPECT_EQ(answer(pods[0]), node);
  EXPECT_EQ(bind("x0", node), Step::kWait);
  EXPECT_THAT(pass(1), Contains("single"));
  EXPECT_THAT(bind_errors_.at("x0"), HasSubstr("only 1 of 9 members"));
  expect_nothing_held();

  EXPECT_EQ(answer(pods[0]), "cool_down");
  EXPECT_THAT(pass(9), IsEmpty());
  EXPECT_EQ(pass(1).size(), 9);
  EXPECT_EQ(answer(pods[0]), node);
}

TEST_F(Gangs, TheBarrierChecksEveryNodeOnceMore) {
  const Pods pods = group("x", 2, kOneRack);
  for (const Json& pod : pods) answer(pod);
  ASSERT_EQ(bind("x0", "a1"), Step::kWait);
  put_on("a1", gpu_pod("intruder", 1));
  EXPECT_EQ(bind("x1", "a2"), Step::kRefuse);
  EXPECT_THAT(bind_errors_.at("x0"), HasSubstr("another scheduler took the room on node a1"));
  EXPECT_THAT(bindings_, IsEmpty());
  expect_nothing_held();
}

TEST_F(Gangs, ANamespaceHasALimitedNumberOfHolds) {
  configure("groups: {holdsPerNamespace: 1}");
  SetUp();
  const Pods first = group("x", 2, "gang=true");
  answer(first[0]);
  EXPECT_EQ(answer(group("w", 2, "gang=true")[0]), "hold_limit");
  const Json abroad = merged(whole_cluster("z", "gang=true", Json::Array(1, worker_group("g", 1, 8))),
                             yaml("metadata: {namespace: other}"));
  put(abroad);
  const Pods others = pods_of(abroad, "{metadata: {namespace: other}, spec: {schedulerName: rayberth}}");
  for (const Json& pod : others) put(pod);
  EXPECT_FALSE(filter(others[0]).nodes.empty());
  place(first);
  EXPECT_THAT(pass(1), Contains("w0"));
}

TEST_F(Gangs, AnUnknownNodeIsNotTakenForALackOfRoom) {
  EXPECT_EQ(answer(group("x", 5, kOneRack)[0], "a1 unseen"), "unknown_node");
}

TEST_F(Gangs, ANominatedNodeAloneIsNotTheCluster) {
  const Pods pods = group("x", 2, kOneRack);
  const Json pod = merged(pods[0], yaml("status: {nominatedNodeName: c1}"));
  EXPECT_EQ(answer(pod, "c1"), "nominated_only");
  EXPECT_EQ(answer(pod), "a1");
}

TEST_F(Gangs, EachTimeTheLeaseIsGainedAPartlyBoundGangIsCompletedFirst) {
  for (const auto& [name, rack] : {std::pair{"x", "c"}, {"w", "b"}}) {
    apply(Leading{false});
    const Pods rival = group(name + std::string("-rival"), 2, kOneRack, "", "{}", "spec: {priority: 9}");
    const Pods pods = group(name, 3, kOneRack);
    put_on(rack + std::string("2"), pods[1]);
    EXPECT_THAT(pass(5), IsEmpty());
    expect_nothing_held();
    // The first call is what shows that kube-scheduler leads.
    EXPECT_EQ(answer(gpu_pod(rack, 8), rack + std::string("1")), "reserved");
    EXPECT_EQ(place({pods[0], pods[2]}), fmt::format("{0}1 {0}3", rack));
    for (const Json& pod : rival) remove(this->name(pod));
    remove(rack);
    pass(0);
  }
}

TEST_F(Gangs, LosingTheLeaseEndsEveryHoldAndTouchesNoPod) {
  const Pods pods = group("x", 2, kOneRack);
  ASSERT_EQ(bind("x0", answer(pods[0])), Step::kWait);
  pass(0);
  apply(Leading{false});
  EXPECT_THAT(pass(60), IsEmpty());
  EXPECT_THAT(bind_errors_.at("x0"), HasSubstr("no longer leads"));
  expect_nothing_held();
}

TEST_F(Gangs, OnAFullClusterTheyAreCountedAndExplainedWithNoCall) {
  fill("a1 a2 b1 b2 b3 b4 c1 c2 c3");
  group("x", 2, kOneRack);
  pass(1);
  EXPECT_THAT(warnings_,
              Contains("x0: there is no room for the whole gang: 2 pods in one rack; each rack fits 0 of 2"));
  EXPECT_EQ(scheduler().stats(now_).waiting_groups, 1);
  // Its Event is raised again before Kubernetes would have dropped it twice.
  pass(3900);
  EXPECT_THAT(warnings_, Contains(Not(HasSubstr("reserving"))).Times(6));
}

TEST_F(Gangs, TheHigherPriorityAndThenTheOlderGoesFirst) {
  fill("a1 b1 b2 b3 b4 c1 c2");
  const auto made = [](const char* time, int priority) {
    return fmt::format("{{metadata: {{creationTimestamp: '1970-01-01T00:{}:00Z'}}, spec: {{priority: {}}}}}",
                       time, priority);
  };
  const Pods young = group("young", 2, kOneRack, "", "{}", made("20", 0));
  const Pods old = group("old", 2, kOneRack, "", "{}", made("10", 0));
  const Pods high = group("high", 2, kOneRack, "", "{}", made("30", 1));
  pass(1);
  remove("a1");
  EXPECT_EQ(plan_of(high), "a1 a2");
  remove("c1");
  EXPECT_EQ(plan_of(old), "c1 c3");
  EXPECT_EQ(plan_of(young), "none none");
}

TEST_F(Gangs, APreferenceForALabelThatNoNodeHasKeepsNobodyWaiting) {
  EXPECT_EQ(place(group("x", 2, "preferred-topology=rakc")), "c1 c2");
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("no node has the label rakc")));
  EXPECT_EQ(place(group("w", 3, "preferred-topology=rakc;required-topology=rack")), "b1 b2 b3");
}

TEST_F(Gangs, HonourTheirSoftRules) {
  const std::string own = "labelSelector: {matchLabels: {ray.io/group: main}}";
  const auto spread = [](const std::string& key, const std::string& selector) {
    return fmt::format(
        "topologySpreadConstraints: [{{topologyKey: {}, whenUnsatisfiable: ScheduleAnyway, {}}}]", key,
        selector);
  };
  const auto soft = [](const std::string& kind, const std::string& term) {
    return fmt::format(
        "affinity: {{{}: {{preferredDuringSchedulingIgnoredDuringExecution: [{{weight: 1, {}}}]}}}}", kind,
        term);
  };
  const std::string by_host = spread("kubernetes.io/hostname", own);
  // The rules, the group's size, the pods' spec, and where four pods of one GPU go.
  const std::vector<std::array<std::string, 4>> cases = {
      {"gang=true", "", "priority: 0", "c1 c1 c1 c1"},
      {"gang=true", "", spread("block", own), "a1 c1 a1 c1"},
      {"gang=true", "", spread("block", "labelSelector: {matchLabels: {other: pods}}"), "c1 c1 c1 c1"},
      {kOneRack, "", by_host, "b1 b2 b3 b4"},
      {"required-topology=block;replica-topology=rack", "{replicas: 2, numOfHosts: 2}", by_host,
       "a1 a2 b1 b2"},
      {"gang=true", "",
       soft("podAntiAffinity", "podAffinityTerm: {topologyKey: kubernetes.io/hostname, " + own + "}"),
       "a1 a2 b1 b2"},
      {"gang=true", "",
       soft("nodeAffinity", "preference: {matchExpressions: [{key: rack, operator: In, values: [r2]}]}"),
       "b1 b1 b1 b1"}};
  for (const auto& [rules, size, spec, expected] : cases) {
    const Pods pods = group("x", 4, rules, size, "{}", "spec: {" + spec + "}", 1);
    EXPECT_EQ(plan_of(pods), expected) << spec;
    configure("topology: {levels: [block, rack]}");
    SetUp();
  }
}

TEST_F(Gangs, AGroupThatScalesFromZeroStartsWithItsGangSize) {
  const std::string size = "{minReplicas: 0, replicas: 3, maxReplicas: 4}";
  EXPECT_EQ(filter(group("x", 2, "gang-size=3", size, "enableInTreeAutoscaling: true")[0]).reason.detail,
            "3 pods in all");
  const Pods pods = group("x", 4, "gang-size=3", size, "enableInTreeAutoscaling: true");
  EXPECT_EQ(plan_of(pods), "c1 c2 c3 none");
  place({pods[0], pods[1], pods[2]});
  EXPECT_NE(plan_of({pods[3]}), "none");
  EXPECT_THAT(filter(group("w", 4, "gang-size=5", size)[0]).message(), HasSubstr("above maxReplicas"));
}

TEST_F(Gangs, KubeSchedulerNeverPreemptsForOneMember) {
  fill("a1 b1 b2 c1 c2");
  EXPECT_EQ(preempt(group("x", 3, kOneRack)[0], {{"b1", {uid("b1")}}}), "none");
}

TEST_F(Gangs, PreemptionSparesThem) {
  place(group("x", 2, kOneRack));
  put_on("c1", gpu_pod("loner", 8));
  EXPECT_EQ(
      preempt(gpu_pod("p", 8, "", "spec: {priority: 1}"), {{"a1", {uid("x0")}}, {"c1", {uid("loner")}}}),
      "c1");
}

}  // namespace
}  // namespace rayberth
