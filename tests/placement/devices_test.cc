// How DRA devices are counted. What kube-scheduler makes of them is in tests/cluster.

#include "tests/placement/queue_fixture.h"
#include "tests/support/device_objects.h"

namespace rayberth {
namespace {

constexpr const char* kCards = "nvidia.com/gpu";

class Counting : public QueueFixture {
 protected:
  void SetUp() override {
    put(device_class());
    put(device_node("n0"));
    put(device_slice("n0", 8));
  }

  int64_t free_of(const std::string& resource = kCards) { return cluster().node("n0")->free.of(resource); }
  static Json claimant(const std::string& name, const std::string& claim) {
    return claiming(gpu_pod(name, 0), "resourceClaimName: " + claim);
  }
  // What a pending pod is taken to need for a claim with this one request.
  std::string needs_of(const std::string& request) {
    put(merged(device_claim("c", 1), yaml("spec: {devices: {requests: [" + request + "]}}")));
    put(claimant("p", "c"));
    const PodNeeds& pod = view().cluster.pending(uid("p"));
    return fmt::format("{}{}{}", pod.request.of(kCards), pod.scheduling.has_claims ? " unknown" : "",
                       pod.scheduling.is_choosy ? " choosy" : "");
  }
  static Json with_device(Json slice, size_t index, std::string_view change) {
    Json& device = slice.edit("spec").edit("devices").edit_items().at(index);
    device = merged(device, yaml(change));
    return slice;
  }
};

TEST_F(Counting, WhereARequestIsUnsureTheLowerCountIsTaken) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{exactly: {deviceClassName: gpu.nvidia.com}}", "1"},
      {"{deviceClassName: gpu.nvidia.com, count: 3}", "3"},
      {"{exactly: {deviceClassName: gpu.nvidia.com, allocationMode: All}}", "8"},
      {"{exactly: {deviceClassName: gpu.nvidia.com, adminAccess: true}}", "0 choosy"},
      {"{firstAvailable: [{deviceClassName: gpu.nvidia.com, count: 4}, {deviceClassName: gpu.nvidia.com, "
       "count: 2}]}",
       "2"},
      {"{firstAvailable: [{deviceClassName: gpu.nvidia.com}, {deviceClassName: other}]}", "0 unknown"},
      {"{exactly: {deviceClassName: nic.example.com}}", "0 unknown"},
      {"{exactly: {deviceClassName: gpu.nvidia.com, selectors: [{cel: {expression: a > b}}]}}", "1 choosy"},
  };
  for (const auto& [request, needs] : cases) EXPECT_EQ(needs_of(request), needs) << request;
}

TEST_F(Counting, OnlyAPoolsNewestGenerationAndItsUntaintedDevicesCount) {
  const Json newer =
      merged(device_slice("n0", 4), yaml("{metadata: {name: newer}, spec: {pool: {generation: 2}}}"));
  put(newer);
  EXPECT_EQ(free_of(), 4);
  put(with_device(newer, 0, "taints: [{key: broken, effect: NoSchedule}]"));
  EXPECT_EQ(free_of(), 3);
  apply(Gone{Kind::kDeviceSlice, "newer"});
  EXPECT_EQ(free_of(), 8);
}

TEST_F(Counting, TheOrderInWhichObjectsArriveMakesNoDifference) {
  Json pod = claimant("p", "c");
  pod.edit("spec").edit("nodeName") = "n0";
  const std::vector<Json> objects = {
      device_class(kGpuDriver, "gpu", "spec: {extendedResourceName: nvidia.com/gpu}"), device_node("n0"),
      device_slice("n0", 8), allocated(device_claim("c", 3), "n0", 0, 3), pod};
  std::array order = {0, 1, 2, 3, 4};
  do {
    configure("{}");
    for (const int i : order) put(objects[i]);
    ASSERT_EQ(free_of("nvidia.com/gpu"), 5) << testing::PrintToString(order);
    ASSERT_EQ(cluster().node("n0")->facts.gpu_model, "H100");
  } while (std::ranges::next_permutation(order).found);
}

TEST_F(Counting, AClaimHoldsItsDevicesOnceUntilItIsFreed) {
  put(allocated(device_claim("c", 4), "n0", 0, 4));
  EXPECT_EQ(free_of(), 4);
  for (const char* name : {"a", "b", "c"}) {
    put_on("n0", claimant(name, "c"));
    EXPECT_EQ(free_of(), 4);
  }
  for (const char* name : {"a", "b", "c"}) {
    remove(name);
    EXPECT_EQ(free_of(), 4);
  }
  put(device_claim("c", 4));
  EXPECT_EQ(free_of(), 8);
}

TEST_F(Counting, ARelistForgetsWhatHasGone) {
  put(allocated(device_claim("c", 4), "n0", 0, 4));
  for (const auto& [kind, free] :
       {std::pair{Kind::kPod, 4}, {Kind::kDeviceClaim, 8}, {Kind::kDeviceSlice, 0}}) {
    for (const std::string& key : keys(kind)) apply(Gone{kind, key});
    EXPECT_EQ(free_of(), free);
  }
}

TEST_F(Counting, ACardThatIsCutUpOnDemandIsLostToItsParts) {
  const std::string draws = "consumesCounters: [{counterSet: card, counters: {all: {value: 1}}}]";
  put(with_device(with_device(device_slice("n0", 3), 0, draws), 1,
                  "{attributes: {type: {string: mig}}, " + draws + "}"));
  EXPECT_EQ(free_of(), 2);
  put(allocated(device_claim("part", 1), "n0", 1, 1));
  EXPECT_EQ(free_of(), 1);
}

TEST_F(Counting, ANodeOfMixedCardsHasNoModelAndTheLeastMemory) {
  put(with_device(device_slice("n0", 2), 0,
                  "{attributes: {productName: {string: NVIDIA L4}}, capacity: {memory: {value: 24Gi}}}"));
  EXPECT_EQ(cluster().node("n0")->facts.gpu_model, "");
  EXPECT_EQ(cluster().node("n0")->facts.gpu_memory_mib, 24 * 1024);
}

TEST_F(Counting, NobodyIsEvictedForAClaimThatTheFreedDevicesWouldNotMeet) {
  put(allocated(device_claim("old", 8), "n0", 0, 8));
  put_on("n0", claimant("tenant", "old"));
  const Json pod = claiming(gpu_pod("p", 0, "", waited(5, "spec: {priority: 9}")), "resourceClaimName: c");
  put(merged(device_claim("c", 1), yaml("spec: {devices: {constraints: [{matchAttribute: a/b}]}}")));
  put(pod);
  pass(30);
  EXPECT_THAT(evicted_, IsEmpty());
  put(device_claim("c", 1));
  pass(30);
  EXPECT_THAT(evicted_, ElementsAre("tenant"));
}

TEST_F(Counting, OnlyThePodThatHoldsTheWantedDeviceIsEvicted) {
  put(with_device(device_slice("n0", 3), 1, "attributes: {fast: {bool: true}}"));
  for (const int i : {0, 1}) {
    put(allocated(device_claim(fmt::format("old{}", i), 1), "n0", i, 1));
    put_on("n0", claimant(fmt::format("tenant{}", i), fmt::format("old{}", i)));
  }
  put(merged(device_claim("c", 1),
             yaml(R"(spec: {devices: {requests: [{exactly: {deviceClassName: gpu.nvidia.com,
      selectors: [{cel: {expression: "'fast' in device.attributes['gpu.nvidia.com']"}}]}}]}})")));
  put(claiming(gpu_pod("p", 0, "", waited(5, "spec: {priority: 9}")), "resourceClaimName: c"));
  pass(30);
  EXPECT_THAT(evicted_, ElementsAre("tenant1"));
}

TEST_F(Counting, RoomIsKeptOnlyOfTheDevicesThatAreWantedAndNotComingFree) {
  put(device_class("net.example.com", "nic"));
  put(device_slice("n0", 2, "", "0", "net.example.com", "nic"));
  put(allocated(device_claim("old", 4), "n0", 4, 4));
  put_on("n0", claimant("tenant", "old"));
  const auto request_for = [&](const std::string& name, int count, const char* device_class = kGpuDriver) {
    put(device_claim(name, count, device_class));
    put(claimant(name, name));
    return cluster().pending(uid(name)).request;
  };
  const Amounts wanted = with(request_for("six", 6), request_for("nic", 1, "net.example.com"));
  Amounts left = cluster().node("n0")->free;
  left.add(kept_for(wanted, cluster().pod(uid("tenant"))->request(), left), -1);
  EXPECT_EQ(slots(request_for("one", 1), left), 2);
  EXPECT_EQ(slots(cluster().pending(uid("nic")).request, left), 1);
}

TEST_F(Counting, ASearchThatIsCutShortRefusesNothingAndEvictsNobody) {
  Json slice = device_slice("n0", 40);
  slice.edit("spec").edit("sharedCounters") = yaml("[{name: power, counters: {watts: {value: 19}}}]");
  for (size_t i = 0; i < 40; ++i)
    slice = with_device(slice, i, "consumesCounters: [{counterSet: power, counters: {watts: {value: 1}}}]");
  put(slice);
  put_on("n0", gpu_pod("tenant", 0, "", "spec: {containers: [{name: a, resources: {limits: {cpu: 64}}}]}"));
  put(device_claim("c", 20));
  put(claiming(gpu_pod("p", 0, "", waited(5, "spec: {priority: 9}")), "resourceClaimName: c"));
  pass(30);
  EXPECT_TRUE(fits(cluster().pending(uid("p")).request, cluster().node("n0")->allocatable));
  EXPECT_THAT(evicted_, IsEmpty());
}

}  // namespace
}  // namespace rayberth
