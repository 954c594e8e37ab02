// What earlier releases stored, under today's servers. The files of tests/data/format-* are as they wrote
// them.

#include "tests/cluster/eviction_fixture.h"

namespace rayberth {
namespace {

class UpgradeTest : public RackFixture {
 protected:
  static Json stored(const std::string& name) {
    return load(source_path("tests/data/format-1/" + name + ".yaml"));
  }
  static Json add_worker(const Json& cluster, const std::string& file, int index) {
    return plane().create(owned_by(
        cluster, merged(stored(file), yaml(fmt::format("metadata: {{name: old-main-worker-{}}}", index)))));
  }

  void expect_all_to_carry_on(std::string_view config) {
    for (const char* node : {"r0-0", "r0-1", "r0-2", "r1-0", "r1-1", "r1-2", "r1-3"})
      plane().create(gpu_node(node, 8, fmt::format("rack={},{}=z-1", split(node, '-')[0], kZoneKey)));
    const Json cluster = plane().create(stored("raycluster"));
    plane().create(head_of(cluster, "cpu"));
    const Json bound = add_worker(cluster, "bound-pod", 0);
    for (const int index : {1, 2}) add_worker(cluster, "pending-pod", index);

    start_both(config);
    ASSERT_TRUE(comes_to_bind("old-main", 3));
    EXPECT_EQ(status_of(plane().pod("old-main-worker-2"), "labels"), status_of(bound, "labels"));
    const Json scaled =
        plane().patch("/apis/ray.io/v1/namespaces/default/rayclusters/old",
                      yaml("[{op: replace, path: /spec/workerGroupSpecs/0/replicas, value: 4}]"));
    EXPECT_EQ(scaled["spec"]["headGroupSpec"], cluster["spec"]["headGroupSpec"]);
    EXPECT_EQ(scaled["spec"]["workerGroupSpecs"].at(0),
              merged(cluster["spec"]["workerGroupSpecs"].at(0), yaml("replicas: 4")));
    plane().create(pods_of(scaled).back());
    ASSERT_TRUE(comes_to_bind("old-main", 4));
    EXPECT_THAT(racks_of("old-main"), ElementsAre("r1"));
    EXPECT_EQ(plane().pod("old-main-worker-0"), bound);
  }
};

TEST_F(UpgradeTest, BoundPodsPendingPodsAndRayClustersCarryOn) {
  expect_all_to_carry_on("{}");
}

TEST_F(UpgradeTest, ClustersCarryOnWhenTheUpgradeMakesEachAGang) {
  expect_all_to_carry_on("placement: {gangByDefault: true}");
}

class SecondFormatTest : public EvictionFixture {
 protected:
  static Json stored(const std::string& file, const std::string& name) {
    return merged(load(source_path("tests/data/format-2/" + file + ".yaml")),
                  yaml(fmt::format("metadata: {{name: {}}}", name)));
  }
  // A whole cluster with two workers, which must go to that rack.
  static void add_stored(const std::string& name, const std::string& rack, std::string_view extra) {
    const Json cluster = plane().create(stored("raycluster", name));
    const Json in_rack = yaml(fmt::format("spec: {{nodeSelector: {{rack: {}}}}}", rack));
    for (const auto& [file, suffix] : {std::pair("head", "-head"), {"worker", "-w0"}, {"worker", "-w1"}})
      plane().create(owned_by(cluster, merged(merged(stored(file, name + suffix), in_rack), yaml(extra))));
  }
};

TEST_F(SecondFormatTest, AGangThatEvictsOneThatReservesAndOneThatIsGatedCarryOn) {
  add_racks(2, 2);
  for (const char* node : {"r0-0", "r0-1", "r1-0"}) occupy(node);
  const Json woken =
      yaml("{metadata: {annotations: {status.rayberth.io/woken: '1'}}, spec: {schedulingGates: null}}");
  add_stored("evicting", "r0", to_json(merged(woken, yaml(kHigh))));
  add_stored("reserving", "r1", to_json(woken));
  add_stored("waiting", "r1", "{}");
  ASSERT_THAT(gated_pods(), ElementsAre("waiting-head", "waiting-w0", "waiting-w1"));
  // That release closed no nodes.
  for (const char* victim : {"on-r0-0", "on-r0-1"})
    plane().kubectl({"delete", "pod", victim, "--wait=false"});

  start_both("queue: {reserveAfterSeconds: 1}");
  ASSERT_TRUE(eventually([] { return status_of(plane().pod("reserving-head"), "reserved") == "r1-0 r1-1"; }));
  plane().create(gpu_pod("small", 1));
  EXPECT_TRUE(stays_unbound("small"));
  EXPECT_THAT(victims(), ElementsAre("on-r0-0", "on-r0-1"));
  let_them_go();
  ASSERT_TRUE(comes_to_bind("evicting", 3));
  plane().remove_pod("on-r1-0");
  ASSERT_TRUE(comes_to_bind("reserving", 3));
  EXPECT_TRUE(eventually([] { return status_of(plane().pod("waiting-head"), "reserved") == "r1-0 r1-1"; }));
  finish("reserving");
  let_them_go();
  EXPECT_TRUE(comes_to_bind("waiting", 3));
  EXPECT_THAT(victims(), IsEmpty());
}

}  // namespace
}  // namespace rayberth
