#include "tests/placement/gang_fixture.h"

namespace rayberth {
namespace {

constexpr const char* kH100 = "nvidia.com/gpu.product=NVIDIA-H100-80GB-HBM3";
constexpr const char* kL4 = "nvidia.com/gpu.product=NVIDIA-L4";
constexpr const char* kWhole = "gang=true";

class WholeCluster : public GangFixture {
 protected:
  void SetUp() override {}

  // Puts the RayCluster and its pods: the head, and then each group's workers.
  Pods create(const Json& owner) {
    put(owner);
    Pods pods = pods_of(owner, "spec: {schedulerName: rayberth}");
    for (const Json& pod : pods) put(pod);
    return pods;
  }
  void add_mixed_nodes() {
    put(gpu_node("cpu", 0));
    for (const char* name : {"h1", "h2"}) add_node(name, 8, kH100);
    for (const char* name : {"l1", "l2"}) add_node(name, 8, kL4);
  }
  static Json mixed(const std::string& name, const std::string& rules = kWhole) {
    return whole_cluster(
        name, rules,
        {worker_group("big", 2, 8, "gpu-model=H100"), worker_group("small", 2, 8, "gpu-model=L4")});
  }
};

TEST_F(WholeCluster, OfTwoRivalsOneStartsWholeAndTheOtherHoldsNothing) {
  add_mixed_nodes();
  const Pods first = create(mixed("a"));
  const Pods second = create(mixed("b"));
  EXPECT_EQ(place(first), "cpu h1 h2 l1 l2");
  EXPECT_EQ(filter(second[0]).message(),
            "rayberth: there is no room for the whole gang: 5 pods of the whole RayCluster");
  expect_nothing_held();
  EXPECT_EQ(scheduler().stats(now_).waiting_groups, 2);
  for (const Json& pod : first) remove(name(pod));
  EXPECT_EQ(place(second), "cpu h1 h2 l1 l2");
}

TEST_F(WholeCluster, TheDefaultHoldsUnlessTheClusterSaysFalse) {
  configure("placement: {gangByDefault: true}");
  add_mixed_nodes();
  fill("l1");
  EXPECT_EQ(answer(create(mixed("a", ""))[0]), "no_domain_has_room");
  EXPECT_EQ(answer(create(mixed("b", "gang=false"))[0]), "cpu");
  EXPECT_THAT(filter(create(mixed("c", "gang=yes"))[0]).message(),
              HasSubstr("the RayCluster's annotation rayberth.io/gang"));
}

TEST_F(WholeCluster, WaitsForEveryGroupAndForItsRayClusterButNotForASubmitter) {
  add_mixed_nodes();
  const Json owner = mixed("a");
  const Pods pods = pods_of(owner,
                            "{metadata: {annotations: {status.rayberth.io/cluster-rules: gang=true}}, spec: "
                            "{schedulerName: rayberth}}");
  for (size_t i = 0; i < 4; ++i) put(pods[i]);
  EXPECT_EQ(answer(pods[0]), "no_raycluster");
  put(owner);
  EXPECT_EQ(filter(pods[0]).reason.detail, "5 pods in all, and group small is short");
  EXPECT_EQ(
      answer(owned_by(owner, gpu_pod("submitter", 0, "", "metadata: {labels: {ray.io/node-type: null}}"))),
      "cpu");
  put(pods[4]);
  EXPECT_EQ(plan_of(pods), "cpu h1 h2 l1 l2");
}

// zone  z1                z2
// rack  r1      r2        r3      r4
// node  a1 a2   b1 b2     c1 c2   d1 d2 cpu
class WholeClusterInZones : public WholeCluster {
 protected:
  void SetUp() override {
    configure("topology: {levels: [zone, rack]}");
    for (int i = 0; i < 8; ++i)
      add_node(fmt::format("{}{}", "abcd"[i / 2], 1 + (i % 2)), 8,
               fmt::format("zone=z{},rack=r{}", 1 + (i / 4), 1 + (i / 2)));
    put(gpu_node("cpu", 0, "zone=z2,rack=r4"));
  }
  static Json head_on_cpu(Json owner) {
    return merged(
        std::move(owner),
        yaml("spec: {headGroupSpec: {template: {spec: {nodeSelector: {kubernetes.io/hostname: cpu}}}}}"));
  }
};

TEST_F(WholeClusterInZones, ItsDomainIncludesTheHeadAndTheGroupsRulesHoldInside) {
  const Json owner = head_on_cpu(whole_cluster(
      "a", "required-topology=zone", {worker_group("x", 2, 8, kOneRack), worker_group("w", 2, 8, kOneRack)}));
  const Pods pods = create(owner);
  EXPECT_EQ(place(pods), "cpu d1 d2 c1 c2");
  // A later pod keeps to the domain too.
  const Json later = merged(pods[1], yaml("metadata: {name: later, annotations: null}"));
  put(later);
  EXPECT_EQ(filter(later).message(), "rayberth: the domain that the group is in is full: zone z2");
}

TEST_F(WholeClusterInZones, APreferenceFallsBackLevelByLevel) {
  const Pods first =
      create(head_on_cpu(whole_cluster("a", "preferred-topology=rack", {worker_group("x", 3, 8)})));
  EXPECT_THAT(split(place(first), ' '), testing::Each(testing::MatchesRegex("cpu|[cd].")));
  EXPECT_THAT(
      split(place(create(whole_cluster("b", "preferred-topology=rack", {worker_group("x", 5, 8)}))), ' '),
      testing::SizeIs(6));
}

TEST_F(WholeClusterInZones, AGroupAtZeroIsNotWaitedForButItsRoomIsKeptInView) {
  fill("a1 a2 b1 c1");
  const Json group = merged(worker_group("x", 0, 8, "gang-size=3"), yaml("maxReplicas: 3"));
  const Json owner = merged(whole_cluster("a", "required-topology=zone", {group}),
                            yaml("spec: {enableInTreeAutoscaling: true}"));
  EXPECT_EQ(place(create(owner)), "cpu");
}

TEST_F(WholeClusterInZones, AGangPrefersItsHeadsDomainAndOnlyPrefersIt) {
  fill("a1");
  const Pods near = create(whole_cluster("a", "", {worker_group("x", 2, 8, "required-topology=zone")}));
  put_on("cpu", near[0]);
  EXPECT_EQ(place({near[1], near[2]}), "d1 d2");
  const Pods far = create(whole_cluster("b", "", {worker_group("x", 3, 8, "required-topology=zone")}));
  put_on("cpu", far[0]);
  EXPECT_THAT(split(place({far[1], far[2], far[3]}), ' '), UnorderedElementsAre("a2", "b1", "b2"));
}

TEST_F(WholeCluster, GroupsThatCompeteForTheSameNodesAreFittedTogether) {
  add_mixed_nodes();
  const Pods pods = create(
      whole_cluster("a", kWhole, {worker_group("any", 10, 2), worker_group("big", 2, 6, "gpu-model=H100")}));
  EXPECT_THAT(plan_of(pods), AllOf(Not(HasSubstr("none")), testing::EndsWith("h1 h2")));
  configure("{}");
  add_mixed_nodes();
  create(
      whole_cluster("a", kWhole, {worker_group("any", 3, 8), worker_group("big", 2, 8, "gpu-model=H100")}));
  pass(1);
  EXPECT_THAT(warnings_, Contains(HasSubstr("each group fits by itself, but not all of them together")));
}

TEST_F(WholeCluster, OnceItRunsALostPodIsItsOwnGroupsAffair) {
  add_mixed_nodes();
  const Json owner = mixed("a");
  put(owner);
  const auto at = [](const Json& pod, const char* created) {
    return merged(
        pod, yaml(fmt::format(
                 "{{metadata: {{creationTimestamp: '1970-01-01T00:{}:00Z'}}, status: {{conditions: [{{type: "
                 "PodScheduled, status: 'True', lastTransitionTime: '1970-01-01T00:02:00Z'}}]}}}}",
                 created)));
  };
  const Pods pods = pods_of(owner, "spec: {schedulerName: rayberth}");
  for (const auto& [node, index] : {std::pair{"cpu", 0}, {"h1", 1}, {"l1", 3}})
    put_on(node, at(pods[index], "01"));
  fill("l2");
  // These two were there from the start, and so are the rest of one gang.
  for (const int index : {2, 4}) put(at(pods[index], "01"));
  EXPECT_EQ(plan_of({pods[2], pods[4]}), "none none");
  for (const int index : {2, 4})
    put(merged(at(pods[index], "03"), yaml(fmt::format("metadata: {{name: new{}}}", index))));
  for (const int index : {2, 4}) remove(name(pods[index]));
  pass(0);
  EXPECT_EQ(promised("new2") + ' ' + promised("new4"), "h2 none");
}

TEST_F(WholeCluster, AGroupThatOptsOutIsNoMember) {
  add_mixed_nodes();
  const Pods pods = create(whole_cluster(
      "a", kWhole, {worker_group("big", 2, 8, "gpu-model=H100"), worker_group("own", 1, 9, "inject=false")}));
  EXPECT_EQ(plan_of(pods), "cpu h1 h2 none");
}

TEST_F(WholeCluster, AHeadKeepsOffTheRoomOfItsOwnGang) {
  for (const std::string whole : {"", kWhole}) {
    configure("{}");
    for (const char* name : {"h1", "h2"}) add_node(name, 4, kH100);
    const Json owner = whole_cluster("a", whole, {worker_group("big", 2, 4, "gang=true;gpu-model=H100")}, 1);
    const Pods pods = pods_of(owner, "spec: {schedulerName: rayberth}");
    // With group rules alone, the head is placed before any worker exists.
    whole.empty() ? put(owner) : void(create(owner));
    EXPECT_EQ(answer(pods[0]), whole.empty() ? "needed_by_gang" : "larger_than_any_domain");
    // Nor while the gang has to wait for one of its nodes, and nobody is evicted for it.
    put_on("h1", gpu_pod("tenant", 4));
    EXPECT_THAT(answer(pods[0]), Not(testing::StartsWith("h")));
    EXPECT_EQ(preempt(pods[0], {{"h1", {uid("tenant")}}}), "none");
    remove("tenant");
    // Best fit would still take an H100.
    add_node("large", 8, kL4);
    EXPECT_THAT(pass(1), Contains("a-head"));
    EXPECT_EQ(answer(pods[0]), "large");
  }
}

}  // namespace
}  // namespace rayberth
