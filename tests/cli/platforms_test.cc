// Devices, TPUs, budgets and taints as today's platforms have them, from the files of tests/data/dumps.

#include "tests/cli/dump_fixture.h"
#include "tests/support/device_objects.h"

namespace rayberth {
namespace {

class Platforms : public DumpFixture {
 protected:
  Json report(Strings arguments = {"status"}) {
    arguments.insert(arguments.end(), {"-o", "json", "--at", at_, "-f", "-"});
    return must(parse_json(run_rayberth(arguments, to_json(list_of(objects_))).out));
  }
  // Empty for a job that does not start now.
  std::string nodes_of(const std::string& name) {
    const Json entry = job(name);
    return entry["state"].str() == "starting" ? join(entry["nodes"].strings(), " ") : "";
  }
  void ask_for(const std::string& pattern, const std::string& request) {
    change(pattern, "spec: {spec: {devices: {requests: [{name: r, exactly: " + request + "}]}}}");
  }
  Json::Array& devices_of(const std::string& slice) {
    return object(slice).edit("spec").edit("devices").edit_items();
  }
  // The node pools of jax's four workers, or why there is no plan.
  std::string pools_of_jax() {
    const Json answer = report({"explain", "raycluster/jax"});
    if (answer["verdict"].str() != "fits") return job("jax")["reason"].str();
    std::string pools;
    for (const char* pod : {"jax-w0", "jax-w1", "jax-w2", "jax-w3"})
      pools +=
          object(answer["gang"]["plan"][pod].str())["metadata"]["labels"]["cloud.google.com/gke-nodepool"]
              .str()
              .back();
    return pools;
  }
  void put_in_pool(const std::string& nodes, const std::string& pool) {
    change(nodes, "metadata: {labels: {cloud.google.com/gke-nodepool: slice-" + pool + "}}");
  }
  void tie_jax(const std::string& selector) {
    change("jax-w0 jax-w1 jax-w2 jax-w3",
           "spec: {affinity: {podAntiAffinity: null, podAffinity: "
           "{requiredDuringSchedulingIgnoredDuringExecution: "
           "[{topologyKey: cloud.google.com/gke-nodepool, labelSelector: {matchLabels: " +
               selector + "}}]}}}");
  }
};

TEST_F(Platforms, AGangWithAChannelEvictsOnlyWhereItsChannelWillBeFree) {
  open("channel-claim-evicts-nobody");
  EXPECT_EQ(evicted_by("urgent"), "pod/spare on a b");
  devices_of("b-compute-domain.nvidia.com")[0].edit("attributes").edit("id").edit("int") = 1;
  EXPECT_EQ(evicted_by("urgent"), "nobody");
}

TEST_F(Platforms, NobodyIsEvictedForASelectorThatOnlyKubeSchedulerCanJudge) {
  for (const char* selector :
       {"device.driver.split('.')[0] == 'compute-domain'", "device.attributes['x'].missing"}) {
    open("channel-claim-evicts-nobody");
    ask_for("ch", fmt::format("{{deviceClassName: compute-domain-default-channel.nvidia.com, selectors: "
                              "[{{cel: {{expression: \"{}\"}}}}]}}",
                              selector));
    EXPECT_EQ(evicted_by("urgent"), "nobody");
    std::erase(objects_, Json(object("spare")));
    EXPECT_THAT(nodes_of("urgent"), HasSubstr("a b"));
  }
}

TEST_F(Platforms, SharesOfADeviceAreCounted) {
  open("shared-device");
  EXPECT_EQ(report({"explain", "second"})["node"].str(), "a");
  EXPECT_EQ(report()["total"]["gpus"].integer(), 1);
  for (const auto& [asked, nodes] : {std::pair("shares: 3", "a"),
                                     {"shares: 2500m", "a"},
                                     {"shares: 4", ""},
                                     {"memory: 81Gi", ""},
                                     {"other: 1", ""}}) {
    ask_for("one", fmt::format("{{deviceClassName: gpu.nvidia.com, capacity: {{requests: {{{}}}}}}}", asked));
    EXPECT_EQ(nodes_of("second"), nodes) << asked;
  }
}

TEST_F(Platforms, TheMemoryOfAShareIsWhatARuleGoesBy) {
  open("shared-device");
  change("second", "metadata: {annotations: {rayberth.io/gpu-memory: 40Gi}}");
  for (const auto& [memory, nodes] : {std::pair("20Gi", ""), {"40Gi", "a"}}) {
    ask_for("one", fmt::format("{{deviceClassName: gpu.nvidia.com, capacity: {{requests: {{memory: {}}}}}}}",
                               memory));
    EXPECT_EQ(nodes_of("second"), nodes) << memory;
  }
}

TEST_F(Platforms, EachNodeIsJudgedByItsOwnSlices) {
  open("mig-on-demand-hidden");
  EXPECT_EQ(report({"explain", "new"})["node"].str(), "on-demand");
  ask_for("slice", "{deviceClassName: mig.nvidia.com, count: 20}");
  EXPECT_EQ(nodes_of("new"), "");
}

TEST_F(Platforms, ARuleOnMemoryGoesByTheClaimedDevice) {
  open("gpu-memory-of-claim");
  EXPECT_EQ(nodes_of("part"), "");
  change("part", "metadata: {annotations: {rayberth.io/gpu-memory: 20Gi}}");
  EXPECT_EQ(nodes_of("part"), "a");
  open("gpu-memory-of-claim-whole");
  EXPECT_EQ(nodes_of("card"), "a");
}

TEST_F(Platforms, ACardThatAPluginAndADriverBothListCountsOnce) {
  open("counted-twice");
  const Json total = report()["total"];
  EXPECT_EQ(total["gpus"].integer(), 8);
  EXPECT_EQ(total["usedGpus"].integer(), 8);
  change("a", "status: {allocatable: {nvidia.com/gpu: '0'}}");
  EXPECT_EQ(report()["total"]["gpus"].integer(), 8);
}

TEST_F(Platforms, ARuleTaintsDevicesUnlessTheRequestToleratesIt) {
  open("device-taint-rule");
  EXPECT_EQ(evicted_by("hi"), "pod/lo-b on b");
  change("bad", "spec: {deviceSelector: {pool: b}}");
  EXPECT_EQ(evicted_by("hi"), "pod/lo-a on a");
  change("bad", "spec: {deviceSelector: {pool: null}}");
  EXPECT_EQ(evicted_by("hi"), "nobody");
  object("g")
      .edit("spec")
      .edit("spec")
      .edit("devices")
      .edit("requests")
      .edit_items()[0]
      .edit("exactly")
      .edit("tolerations") = yaml("[{operator: Exists}]");
  EXPECT_THAT(evicted_by("hi"), HasSubstr("pod/lo-"));
}

TEST_F(Platforms, IdleSlicesOfAnotherProfileAreOfAnotherKind) {
  open("idle-of-other-profile");
  const Json idle = job("second")["idleGpus"];
  ASSERT_EQ(idle.items().size(), 1U);
  EXPECT_EQ(idle.at(0)["reason"].str(), "other_kind");
  EXPECT_EQ(idle.at(0)["gpus"].integer(), 3);
}

TEST_F(Platforms, EachTpuReplicaHasANodePoolToItself) {
  open("tpu-affinity");
  EXPECT_EQ(pools_of_jax(), "aabb");
  put_in_pool("t2 t4", "a");
  EXPECT_THAT(pools_of_jax(), Not(testing::AnyOf("aaaa", "unplannable")));
  change("jax-w0 jax-w1 jax-w2 jax-w3", "spec: {affinity: {podAntiAffinity: null}}");
  EXPECT_EQ(pools_of_jax(), "aaaa");
}

TEST_F(Platforms, AffinityToTheWholeGroupOrClusterIsARequiredTopology) {
  open("tpu-affinity");
  tie_jax("{ray.io/group: g}");
  EXPECT_THAT(pools_of_jax(), Not(testing::AnyOf("aabb", "aaaa", "unplannable")));
  put_in_pool("t2 t4", "a");
  EXPECT_EQ(pools_of_jax(), "aaaa");
  tie_jax("{ray.io/cluster: jax}");
  EXPECT_THAT(pools_of_jax(), Not("aaaa"));
  change("jax-head", "spec: {tolerations: [{operator: Exists}]}");
  EXPECT_EQ(pools_of_jax(), "aaaa");
}

TEST_F(Platforms, ATpuGangEvictsForItsPools) {
  open("tpu-affinity");
  change("jax-head jax-w0 jax-w1 jax-w2 jax-w3",
         "{spec: {priority: 9}, status: {conditions: [{type: PodScheduled, status: 'False', message: "
         "Insufficient cpu}]}}");
  objects_.push_back(merged(
      gpu_pod("spare", 0),
      yaml("spec: {nodeName: t2, containers: [{name: a, resources: {limits: {google.com/tpu: 4}}}]}")));
  EXPECT_THAT(evicted_by("jax"), testing::StartsWith("pod/spare on"));
}

TEST_F(Platforms, ABudgetIsReadAsTheEvictionApiReadsIt) {
  open("unhealthy-under-budget");
  EXPECT_EQ(evicted_by("urgent"), "replicaset/model on a");
  change("model",
         "{spec: {unhealthyPodEvictionPolicy: null}, status: {currentHealthy: 1, desiredHealthy: 2}}");
  EXPECT_EQ(evicted_by("urgent"), "nobody");
  change("model", "status: {currentHealthy: 2}");
  EXPECT_EQ(evicted_by("urgent"), "replicaset/model on a");
  change("crashing", "status: {conditions: [{type: Ready, status: 'True'}]}");
  EXPECT_EQ(evicted_by("urgent"), "nobody");
}

TEST_F(Platforms, ANumericTolerationComparesWholeNumbers) {
  for (const auto& [value, starts] :
       {std::pair("950", true), {"900", false}, {"1000", true}, {"0950", false}, {"high", false}}) {
    open("numeric-toleration");
    change("a", fmt::format("spec: {{taints: [{{key: sla, value: '{}', effect: NoSchedule}}]}}", value));
    EXPECT_EQ(nodes_of("c") == "a", starts) << value;
  }
  EXPECT_TRUE(
      tolerates(decode_tolerations(yaml("[{key: k, operator: Lt, value: '0'}]")), {"k", "-1", "NoSchedule"}));
}

TEST_F(Platforms, ANodeThatIsBeingDrainedOrShutDownIsLeaving) {
  open("node-being-drained");
  EXPECT_EQ(nodes_of("c"), "");
  for (const char* type : {"DrainInProgress", "GracefulNodeShutdownInProgress"}) {
    for (const auto& [status, leaving] : {std::pair("True", 8), {"False", 0}}) {
      change("a", fmt::format(
                      "status: {{conditions: [{{type: Ready, status: 'True'}}, {{type: {}, status: '{}'}}]}}",
                      type, status));
      EXPECT_EQ(report()["total"]["leavingGpus"].integer(), leaving);
    }
  }
}

}  // namespace
}  // namespace rayberth
