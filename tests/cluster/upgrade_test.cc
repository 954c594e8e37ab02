// What the first release stored, under today's servers. That release wrote the files of tests/data/format-1.

#include "tests/cluster/rack_fixture.h"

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

TEST_F(UpgradeTest, AlsoWhenTheUpgradeMakesEveryClusterAGang) {
  expect_all_to_carry_on("placement: {gangByDefault: true}");
}

}  // namespace
}  // namespace rayberth
