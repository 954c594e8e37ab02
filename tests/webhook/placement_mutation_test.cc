#include "placement/plan/rules.h"
#include "tests/support/gpu_objects.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

Admitted admit_with(const std::string& rules, const std::string& config = "{}",
                    std::string_view extra = "{}") {
  const Admitted first =
      admit(merged(gpu_pod("p", 1, rules, "spec: {schedulerName: default-scheduler}"), yaml(extra)),
            config_of(config));
  EXPECT_EQ(admit(first.pod, config_of(config)).patch, Json(Json::Array())) << "on the second pass";
  return first;
}

std::string scheduler_for(const std::string& rules, const std::string& config = "{}",
                          std::string_view extra = "{}") {
  return admit_with(rules, config, extra).pod["spec"]["schedulerName"].str();
}

TEST(PlacementMutation, OnlyAPodWithNoRuleOfTheExtendersOwnIsSampled) {
  EXPECT_EQ(scheduler_for(""), "default-scheduler");
  EXPECT_EQ(scheduler_for("pack=true"), "rayberth-sampled");
  EXPECT_EQ(scheduler_for("zone=a"), "rayberth-sampled");
  EXPECT_EQ(scheduler_for("max-runtime=1h"), "rayberth-sampled");
  EXPECT_EQ(scheduler_for("gang=true", "{}", "metadata: {labels: {kueue.x-k8s.io/queue-name: q}}"),
            "rayberth");
  EXPECT_EQ(scheduler_for("market-type=spot"), "rayberth");
  EXPECT_EQ(scheduler_for("market-type=spot;gpu-model=A100", "provider: gke"), "rayberth-sampled");
  EXPECT_EQ(scheduler_for("gpu-model=NVIDIA-A100-SXM4-80GB", "provider: gke"), "rayberth");
  EXPECT_EQ(scheduler_for("gang=true", "provider: gke"), "rayberth");
  EXPECT_EQ(scheduler_for("", "placement: {packByDefault: true, schedulerName: gpu}"), "gpu-sampled");
  EXPECT_EQ(scheduler_for("pack=false", "placement: {packByDefault: true}"), "default-scheduler");
}

TEST(PlacementMutation, SomebodyElsesPodKeepsItsSchedulerAndIsToldWhatIsNotEnforced) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"placement: {enabled: false}", "{}"},
      {"{}", "spec: {schedulerName: volcano}"},
      {"{}", "metadata: {annotations: {kueue.x-k8s.io/podset-preferred-topology: rack}}"},
      {"{}", "spec: {schedulingGates: [{name: kueue.x-k8s.io/topology}]}"}};
  for (const auto& [config, extra] : cases) {
    const Admitted admitted = admit_with("zone=a;gpu-model=T4", config, extra);
    EXPECT_THAT(admitted.pod["spec"]["schedulerName"].str(), Not(HasSubstr("rayberth")));
    EXPECT_THAT(admitted.notices,
                ElementsAre(testing::FieldsAre("RuleNotEnforced",
                                               testing::StartsWith("rayberth.io/gpu-model is not"))));
    EXPECT_THAT(admit_with("zone=a", config, extra).notices, IsEmpty());
  }
}

TEST(PlacementMutation, EachProvidersAffinityAgreesWithTheExtender) {
  // The nodes that each provider's autoscaler makes, as labels.
  const std::map<std::string, Strings> nodes = {
      {"gke",
       {"cloud.google.com/gke-nodepool=a,cloud.google.com/gke-accelerator=nvidia-tesla-a100",
        "cloud.google.com/gke-spot=true,cloud.google.com/gke-accelerator=nvidia-a100-80gb",
        "cloud.google.com/gke-preemptible=true,cloud.google.com/gke-accelerator=nvidia-l4"}},
      {"eks",
       {"eks.amazonaws.com/capacityType=SPOT,nvidia.com/gpu.product=NVIDIA-L4",
        "eks.amazonaws.com/capacityType=CAPACITY_BLOCK"}},
      {"eks-auto",
       {"karpenter.sh/capacity-type=spot,eks.amazonaws.com/instance-gpu-name=l4,eks.amazonaws.com/"
        "instance-gpu-memory=22888"}},
      {"karpenter",
       {"karpenter.sh/capacity-type=reserved,karpenter.k8s.aws/instance-gpu-name=a100,karpenter.k8s.aws/"
        "instance-gpu-memory=81920",
        "karpenter.sh/capacity-type=spot,karpenter.k8s.aws/instance-gpu-name=l4,karpenter.k8s.aws/"
        "instance-gpu-memory=22888"}},
      {"aks",
       {"kubernetes.azure.com/cluster=a", "kubernetes.azure.com/scalesetpriority=spot",
        "kubernetes.azure.com/priority=spot"}},
      {"aks-karpenter", {"karpenter.sh/capacity-type=spot,karpenter.azure.com/sku-gpu-name=A100"}}};
  for (const auto& [provider, kinds] : nodes) {
    for (const char* rules :
         {"market-type=spot", "market-type=on-demand", "gpu-model=a100", "gpu-model=L4,H100",
          "gpu-memory=24Gi", "gpu-memory=80Gi;gpu-model=A100;market-type=spot", "gpu-model=Z900,L4",
          "gpu-model=nvidia-a100-80gb"}) {
      const Json admitted = admit_with(rules, "provider: " + provider).pod;
      const Eligibility pod = decode_pod_needs(admitted).eligibility;
      for (const std::string& labels : kinds) {
        const Node node{.labels = parse_pairs(labels)};
        const bool by_rules = check_rules(pod.rules, facts_of(node, built_in_keys())) == Refusal::kNone;
        const bool by_affinity = pod.constraint.matches("", node.labels);
        const bool exact = admitted["spec"]["schedulerName"].str() == "rayberth-sampled";
        EXPECT_TRUE(exact ? by_affinity == by_rules : by_affinity || !by_rules)
            << provider << " " << rules << " " << labels;
        EXPECT_TRUE(exact || !std::string_view(rules).starts_with("market-type")) << provider;
      }
    }
  }
}

TEST(PlacementMutation, EveryTermOfTheUsersIsNarrowedAndTheResultIsPinned) {
  const Json pod = admit_with("market-type=spot;zone=z-1", "provider: karpenter", R"(
    spec: {affinity: {podAntiAffinity: {}, nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchExpressions: [{key: pool, operator: In, values: [a]}]}, {},
      {matchFields: [{key: metadata.name, operator: In, values: [special]}]}]}}}})")
                       .pod;
  const NodeConstraint constraint = decode_pod(pod).constraint;
  EXPECT_TRUE(constraint.matches("special", {{kCapacityKey, "spot"}, {kZoneKey, "z-1"}}));
  EXPECT_FALSE(constraint.matches("other", {{kCapacityKey, "spot"}, {kZoneKey, "z-1"}}));
  EXPECT_FALSE(constraint.matches("special", {{"pool", "a"}, {kZoneKey, "z-1"}}));
  EXPECT_THAT(script_of(pod), HasSubstr("--labels=ray.io/availability-zone=z-1,ray.io/market-type=spot"));
}

TEST(PlacementMutation, AskingForSpotToleratesAksSpotNodes) {
  const Taint taint{"kubernetes.azure.com/scalesetpriority", "spot", "NoSchedule"};
  EXPECT_TRUE(tolerates(decode_pod(admit_with("market-type=spot", "provider: aks").pod).tolerations, taint));
  EXPECT_FALSE(
      tolerates(decode_pod(admit_with("market-type=on-demand", "provider: aks").pod).tolerations, taint));
}

TEST(PlacementMutation, TheGroupsDomainReachesRay) {
  const Json pod =
      admit_and_bind(gpu_pod("p", 1, "required-topology=example.com/rack"), {{"example.com/rack", "r7"}}).pod;
  EXPECT_THAT(override_labels_of(pod), Contains(Pair("example.com/rack", "r7")));
}

TEST(PlacementMutation, OnlyAGangsMemberThatWeWillPlaceIsGated) {
  const auto gates = [](const std::string& rules, const std::string& config = "{}",
                        std::string_view extra = "{}") {
    return decode_pod(admit_with(rules, config, extra).pod).gates;
  };
  EXPECT_THAT(gates("gang=true"), ElementsAre(kGate));
  EXPECT_THAT(gates("gang-size=2", "{}", "spec: {schedulingGates: [{name: a/b}]}"),
              ElementsAre("a/b", kGate));
  EXPECT_THAT(gates("gpu-model=T4"), IsEmpty());
  EXPECT_THAT(gates("gang=true", "placement: {enabled: false}"), IsEmpty());
  EXPECT_THAT(gates("gang=true", "{}", "spec: {nodeName: a}"), IsEmpty());
  // Another webhook has claimed the pod since our first pass.
  EXPECT_THAT(gates("gang=true", "{}",
                    "spec: {schedulerName: volcano, schedulingGates: [{name: rayberth.io/queue}]}"),
              IsEmpty());
}

TEST(PlacementMutation, AHeadIsOursWhenItsClusterHasAGang) {
  const auto head = [](const std::string& whole, const std::string& group, const char* config = "{}") {
    const Json cluster = whole_cluster("c", whole, Json::Array(1, worker_group("g", 2, 1, group)));
    const Pod pod = decode_pod(admit(pods_of(cluster)[0], config_of(config), cluster).pod);
    return std::pair(pod.scheduler_name, has(pod.gates, kGate));
  };
  EXPECT_THAT(head("", "pack=true"), Pair("", false));
  EXPECT_THAT(head("", "gang=true"), Pair("rayberth", false));
  EXPECT_THAT(head("preferred-topology=rack", ""), Pair("rayberth", true));
  EXPECT_THAT(head("", "", "placement: {gangByDefault: true}"), Pair("rayberth", true));
  EXPECT_THAT(head("gang=false", "", "placement: {gangByDefault: true}"), Pair("", false));
}

}  // namespace
}  // namespace rayberth
