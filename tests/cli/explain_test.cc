#include "document/read.h"
#include "tests/support/gpu_objects.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

Exited explain(const std::string& pod, const Json::Array& objects, const std::string& format = "text") {
  const TempDir dir;
  return run_rayberth({"explain", "-f", "-", pod, "-o", format, "--config",
                       dir.write("c", "topology: {levels: [block, rack]}")},
                      to_json(list_of(objects)));
}

Json::Array mixed_cluster() {
  return {gpu_node("t4", 4, "nvidia.com/gpu.product=Tesla-T4"),
          gpu_node("full", 4, "nvidia.com/gpu.product=NVIDIA-A100"),
          merged(gpu_node("closed", 4, "nvidia.com/gpu.product=NVIDIA-A100"),
                 yaml("spec: {unschedulable: true}")),
          gpu_pod("hog", 4, "", "spec: {nodeName: full}"),
          gpu_pod("picky", 1, "gpu-model=A100"),
          gpu_pod("easy", 1)};
}

TEST(Explain, NamesWhatExcludesEachNodeAndWhatWouldHelp) {
  EXPECT_THAT(explain("picky", mixed_cluster()),
              testing::FieldsAre(1, testing::StartsWith(R"(picky waits: no node can take it.

Place in the queue: 2 of 2, after 0s
Latest start: unknown, since pod/hog declares no limit

In its way:
  pod/hog in default  4 GPUs on full  declares no limit

Of the idle GPUs:
  4  are on nodes that are cordoned or not ready
  4  are of another model

Nodes:
  1  node is cordoned                           closed
  1  node does not match rayberth.io/gpu-model  t4
  1  node has too little free nvidia.com/gpu    full
  0  node has room for this pod

What would make it fit:
  - Uncordon a node; there is room on: closed
  - Widen rayberth.io/gpu-model; there is room on: T4
  - Free some nvidia.com/gpu on a node such as full
  - Add a node that matches the pod and is large enough, or lower its requests
)"),
                                 ""));
}

TEST(Explain, SaysWhereAPodWouldGoOrIs) {
  EXPECT_THAT(explain("default/easy", mixed_cluster()),
              testing::FieldsAre(0, testing::StartsWith("easy would go to t4."), ""));
  EXPECT_EQ(must(parse_json(explain("hog", mixed_cluster(), "json").out)),
            yaml("{namespace: default, pod: hog, verdict: bound, node: full}"));
  EXPECT_THAT(explain("other/easy", mixed_cluster()),
              testing::FieldsAre(2, "", HasSubstr("there is no pod \"easy\"")));
}

TEST(Explain, ShowsAGangsNearestMissAsATree) {
  const Json cluster = ray_cluster("c", "replicas: 8");
  Json::Array objects = {cluster, head_of(cluster, "a"), gpu_node("a", 6, "block=b1,rack=r7"),
                         gpu_node("b", 1, "block=b1,rack=r8"), gpu_node("c", 2, "block=b2,rack=r1")};
  for (int i = 0; i < 8; ++i)
    objects.push_back(owned_by(cluster, gpu_pod(fmt::format("w{}", i), 1, "required-topology=rack")));
  EXPECT_THAT(explain("w3", objects).out, HasSubstr(R"(
Nearest miss: rack b1/r7 fits 6 of 8
  ├─ block b1 fits 7 of 8
  │  ├─ rack r7 fits 6 of 8
  │  └─ rack r8 fits 1 of 8
  └─ block b2 fits 2 of 8
     └─ rack r1 fits 2 of 8

What would make it fit:
  - Add room for 2 more in rack b1/r7
  - Shrink the gang to 6
  - Use rayberth.io/preferred-topology in place of required-topology
)"));
}

TEST(Explain, TheNodesOfPublicReportsAreReadRightly) {
  const auto path = [](const std::string& name) {
    return source_path("tests/data/reports/" + name + ".yaml");
  };
  const auto said = [&](const std::string& name, const std::string& pod) {
    return run_rayberth({"explain", "-f", path(name), "lab/" + pod}).out;
  };
  EXPECT_THAT(said("gpu-memory-of-slice", "w"), HasSubstr("gpu-memory; there is room on: 5Gi"));
  EXPECT_THAT(said("gpu-model-names", "w"), HasSubstr("would go to p4de"));
  EXPECT_THAT(said("gpu-unknown", "w"), HasSubstr("would go to aks"));
  for (const char* pod : {"w0", "w1"}) {
    EXPECT_THAT(said("placeholder-domain", pod), HasSubstr("would go to near"));
    EXPECT_THAT(said("head-apart", pod), HasSubstr("would go to here"));
  }
  const std::vector<Json> objects = must(parse_documents(content_of(path("market-type"))));
  const Json pod = admit_and_bind(objects[1], objects[0]["metadata"]["labels"].string_map()).pod;
  EXPECT_EQ(status_of(pod, "market-type"), "spot");
}

TEST(Explain, NodesWithAPlaceholderAreInNoDomain) {
  const Json cluster = ray_cluster("c", "replicas: 2");
  for (const std::string value : {"r2", "no-imds-data", "unknown", "N_A"}) {
    Json::Array objects = {cluster, head_of(cluster, "a"), gpu_node("a", 1, "rack=r1"),
                           gpu_node("b", 1, "rack=" + value), gpu_node("c", 1, "rack=" + value)};
    for (const char* name : {"w0", "w1"})
      objects.push_back(owned_by(cluster, gpu_pod(name, 1, "required-topology=rack")));
    EXPECT_EQ(explain("w0", objects).status, value == "r2" ? 0 : 1) << value;
  }
}

TEST(Explain, AGangThatFitsNowhereIsToldOfTheClosedNodesThatWouldSuitIt) {
  const Json cluster = ray_cluster("c", "replicas: 2");
  const auto said = [&](int gpus, const std::string& state) {
    Json::Array objects = {cluster, head_of(cluster, "a"), gpu_node("a", 8, "rack=r1"),
                           merged(gpu_node("b", gpus, "rack=r1"), yaml(state))};
    for (const char* name : {"w0", "w1"})
      objects.push_back(owned_by(cluster, gpu_pod(name, 8, "required-topology=rack")));
    return explain("w0", objects).out;
  };
  for (const char* state :
       {"spec: {unschedulable: true}", "status: {conditions: [{type: Ready, status: 'False'}]}",
        "spec: {taints: [{key: karpenter.sh/disrupted, effect: NoSchedule}]}"}) {
    EXPECT_THAT(said(8, state), AllOf(HasSubstr("are not counted"), HasSubstr("Uncordon or mend a node")))
        << state;
    EXPECT_THAT(said(4, state), AllOf(HasSubstr("even on empty nodes"), Not(HasSubstr("are not counted"))))
        << state;
  }
}

TEST(Explain, AJobWhoseSubmitterIsPendingWaits) {
  const Exited outcome =
      run_rayberth({"explain", "rayjob/etl", "-f", source_path("tests/data/dumps/submitter-pending.yaml"),
                    "--at", "2026-05-04T12:00:00Z"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("rayjob/etl holds 8 GPUs and is not submitted"),
                                 HasSubstr("etl-x7k2p waits"), Not(HasSubstr("No extender"))));
}

}  // namespace
}  // namespace rayberth
