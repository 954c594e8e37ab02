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

TEST(PlacementMutation, APodInAnotherSchedulersGangIsLeftToIt) {
  for (const std::string extra :
       {"spec: {schedulingGroup: {podGroupName: g}}", "spec: {workloadRef: {name: w, podGroup: g}}",
        "metadata: {labels: {scheduling.x-k8s.io/pod-group: g}}",
        "metadata: {annotations: {scheduling.k8s.io/group-name: g}}",
        "metadata: {annotations: {yunikorn.apache.org/task-group-name: g}}",
        "metadata: {annotations: {gang.scheduling.koordinator.sh/name: g}}"}) {
    const Admitted admitted = admit_with("gang=true;zone=a", "{}", extra);
    const Pod pod = decode_pod(admitted.pod);
    EXPECT_EQ(pod.scheduler_name, "default-scheduler") << extra;
    EXPECT_THAT(pod.gates, IsEmpty());
    EXPECT_FALSE(pod.constraint.matches("", {{kZoneKey, "b"}}));
    const char* said = extra.starts_with("spec") ? "rayberth.io/gang is not" : "in another scheduler's gang";
    EXPECT_THAT(admitted.notices, ElementsAre(IsNotice("RuleNotEnforced", said)));
    EXPECT_EQ(scheduler_for("", "placement: {packByDefault: true, gangByDefault: true}", extra),
              "default-scheduler");

    // Another webhook marks it after our first pass.
    const Pod again = decode_pod(admit(merged(admit_with("gang=true").pod, yaml(extra))).pod);
    EXPECT_EQ(again.scheduler_name, "default-scheduler");
    EXPECT_THAT(again.gates, IsEmpty());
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

TEST(PlacementMutation, AskingForSpotToleratesTheProvidersSpotTaints) {
  const std::vector<std::pair<std::string, Taint>> cases = {
      {"aks", {"kubernetes.azure.com/scalesetpriority", "spot", "NoSchedule"}},
      {"gke", {"cloud.google.com/gke-spot", "true", "NoSchedule"}},
      {"gke", {"cloud.google.com/gke-preemptible", "true", "NoSchedule"}},
      {"oci", {"oci.oraclecloud.com/oke-is-preemptible", "", "NoSchedule"}},
      {"oci", {"oci.oraclecloud.com/oke-is-preemptible", "true", "NoSchedule"}}};
  for (const auto& [provider, taint] : cases) {
    const auto tolerations = [](const std::string& types, const std::string& name) {
      return decode_pod(admit_with("market-type=" + types, "provider: " + name).pod).tolerations;
    };
    EXPECT_TRUE(tolerates(tolerations("spot", provider), taint)) << taint.key;
    EXPECT_TRUE(tolerates(tolerations("spot,on-demand", "generic"), taint)) << taint.key;
    EXPECT_FALSE(tolerates(tolerations("on-demand", provider), taint)) << taint.key;
  }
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
