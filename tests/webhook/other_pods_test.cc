#include "tests/support/other_workloads.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

constexpr const char* kAll = "placement: {allGpuPods: true}";

std::string scheduler_given_to(const Json& pod, const std::string& config = "{}") {
  const Admitted first = admit(pod, config_of(config));
  EXPECT_EQ(admit(first.pod, config_of(config)).patch, Json(Json::Array())) << "on the second pass";
  return first.pod["spec"]["schedulerName"].str();
}

TEST(OtherPods, OneIsTakenForAnAnnotationOrUnderAllGpuPods) {
  EXPECT_EQ(scheduler_given_to(plain_pod("p", 1)), "");
  EXPECT_EQ(scheduler_given_to(plain_pod("p", 1), "placement: {packByDefault: true}"), "");
  EXPECT_EQ(scheduler_given_to(plain_pod("p", 0, "max-runtime=1h")), "rayberth-sampled");
  EXPECT_EQ(scheduler_given_to(plain_pod("p", 1), kAll), "rayberth-sampled");
  EXPECT_EQ(scheduler_given_to(plain_pod("p", 1, "pack=false"), kAll), "rayberth-sampled");
  EXPECT_EQ(scheduler_given_to(gpu_pod("p", 1, "", "spec: {schedulerName: null}"), kAll), "rayberth-sampled");
  EXPECT_EQ(scheduler_given_to(plain_pod("p", 0, "", "spec: {resourceClaims: [{name: c}]}"), kAll),
            "rayberth-sampled");
  EXPECT_EQ(scheduler_given_to(plain_pod("p", 0), kAll), "");
  for (const char* meta :
       {"namespace: kube-system", "ownerReferences: [{kind: DaemonSet, controller: true}]",
        "labels: {ray.io/node-type: redis-cleanup}", "labels: {scheduling.x-k8s.io/pod-group: g}"})
    EXPECT_EQ(scheduler_given_to(plain_pod("p", 1, "pack=true", fmt::format("metadata: {{{}}}", meta)), kAll),
              "")
        << meta;
}

TEST(OtherPods, OneGetsItsRulesAndGateButNoLabelsOrDrain) {
  const Json before = plain_pod("p", 1, "zone=a;gang-name=g;gang-size=2;drain-seconds=9");
  const Json pod =
      admit(merged(before, yaml("metadata: {annotations: {status.rayberth.io/reserved: a}}"))).pod;
  EXPECT_EQ(pod["metadata"], before["metadata"]);
  EXPECT_EQ(pod["spec"]["containers"], before["spec"]["containers"]);
  EXPECT_THAT(to_json(pod["spec"]["affinity"]), HasSubstr("topology.kubernetes.io/zone"));
  EXPECT_THAT(decode_pod(pod).gates, ElementsAre(kGate));
}

TEST(OtherPods, MutateNamesTheWorkloadAndLeavesItAsItIs) {
  for (const auto& [kind, name] : StringMap{{"Job", "job/train"},
                                            {"JobSet", "jobset/pretrain"},
                                            {"LeaderWorkerSet", "leaderworkerset/serve"},
                                            {"TrainingRuntime", "trainingruntime/torch-in-a-rack"}}) {
    const Exited outcome = run_rayberth({"mutate", "-f", "-"}, to_yaml(documented(kind)));
    EXPECT_THAT(outcome.err, HasSubstr(name + " goes to the scheduler rayberth, and starts as a gang"));
    EXPECT_EQ(yaml(outcome.out), documented(kind));
  }
}

TEST(OtherPods, AGangThatCouldNeverFormIsRefusedWithTheCause) {
  const std::vector<std::pair<Json, std::string>> cases = {
      {plain_pod("p", 1, "gang=true"), "needs rayberth.io/gang-name and rayberth.io/gang-size"},
      {plain_pod("p", 1, "gang-name=g"), "needs rayberth.io/gang-size"},
      {plain_pod("p", 1, "gang-name=a b;gang-size=2"), "is not a name"},
      {plain_pod("p", 1, "gang-name=g;gang=false"), "contradicts rayberth.io/gang-name"},
      {batch_job("j", 2, 1, "gang-nmae=g"), "did you mean rayberth.io/gang-name"},
      {batch_job("j", 2, 1, "gang=true", "kind: Deployment"), "needs rayberth.io/gang-name"},
      {whole_cluster("c", "", Json::Array(1, worker_group("g", 1, 1, "gang-name=g;gang-size=1"))),
       "is not for a RayCluster"},
  };
  for (const auto& [object, cause] : cases)
    EXPECT_THAT(run_rayberth({"mutate", "-f", "-"}, to_yaml(object)),
                testing::FieldsAre(2, "", HasSubstr(cause)));
}

}  // namespace
}  // namespace rayberth
