// What Kueue sees of a job's rules when it picks a flavor.

#include "tests/support/gpu_objects.h"
#include "tests/support/stand_ins.h"
#include "tests/support/testing.h"
#include "webhook/flavor_mutation.h"

namespace rayberth {
namespace {

Json queued_job(const std::string& rules, std::string_view pod = "{}") {
  Json group = worker_group("g", 1, 8, rules);
  group.edit("template") = merged(group["template"], yaml(pod));
  return ray_job("j", "", Json::Array(1, group), "metadata: {labels: {kueue.x-k8s.io/queue-name: q}}");
}

Json steered(Json job, const Json& old = {}, std::string_view config = "{}",
             const std::set<StringMap>& nodes = {}) {
  const auto before = old.is_null() ? std::nullopt : std::optional(decode_ray_manifest("RayJob", old));
  Editor editor(job);
  steer_flavors(editor, decode_ray_manifest("RayJob", job), before ? &*before : nullptr,
                config_of(config).labels, [&](const Strings&) { return nodes; });
  return job;
}

const Json& template_of(const Json& job) {
  return job["spec"]["rayClusterSpec"]["workerGroupSpecs"].at(0)["template"];
}

TEST(Flavors, OneThatContradictsARuleIsPassedOverAndAnyOtherIsNot) {
  struct Case {
    const char* rule;
    const char* wrong;
    const char* right;
    const char* config = "{}";
  };
  for (const Case& one : std::vector<Case>{
           {"market-type=on-demand", "karpenter.sh/capacity-type=spot",
            "karpenter.sh/capacity-type=reserved"},
           {"market-type=on-demand", "cloud.google.com/gke-spot=true", "pool=a", "provider: gke"},
           {"market-type=spot", "cloud.google.com/gke-provisioning=standard",
            "cloud.google.com/gke-spot=true", "provider: gke"},
           {"market-type=spot", "eks.amazonaws.com/capacityType=ON_DEMAND",
            "eks.amazonaws.com/capacityType=SPOT", "provider: eks"},
           {"market-type=spot", "kind=firm", "kind=cheap",
            "nodeLabels: {marketType: [{key: kind, spot: [cheap], onDemand: [firm]}]}"},
           {"zone=a,b", "topology.kubernetes.io/zone=c", "topology.kubernetes.io/zone=b"},
           {"region=r", "topology.kubernetes.io/region=s", "topology.kubernetes.io/zone=c"},
           {"gpu-model=H100", "nvidia.com/gpu.product=NVIDIA-L4", "nvidia.com/gpu.product=NVIDIA-H100-PCIe"},
           {"gpu-model=A100", "cloud.google.com/gke-accelerator=nvidia-l4",
            "cloud.google.com/gke-accelerator=nvidia-a100-80gb"},
           {"gpu-model=H100", "node.kubernetes.io/instance-type=p4d.24xlarge",
            "node.kubernetes.io/instance-type=p5.48xlarge", "provider: karpenter"},
           {"gpu-model=GB200", "karpenter.k8s.aws/instance-gpu-name=h100",
            "karpenter.k8s.aws/instance-gpu-name=b200", "provider: karpenter"},
           {"gpu-model=NVIDIA-A100-SXM4-80GB", "nvidia.com/gpu.product=NVIDIA-A100-SXM4-40GB",
            "karpenter.k8s.aws/instance-gpu-name=a100"},
           {"gpu-model=L4;market-type=spot", "nvidia.com/gpu.product=NVIDIA-L4,lifecycle=OnDemand",
            "nvidia.com/gpu.product=NVIDIA-L4"}}) {
    const Json job = steered(queued_job(one.rule), {}, one.config);
    EXPECT_EQ(choose_flavor(template_of(job), {parse_pairs(one.wrong), parse_pairs(one.right)}), 1)
        << one.rule << ' ' << one.wrong;
    EXPECT_EQ(steered(job, {}, one.config), job) << one.rule;
  }
}

TEST(Flavors, TheNodesTellOfValuesThatNoTableHas) {
  const std::vector<StringMap> flavors = {{{"hall", "h1"}}, {{"hall", "h2"}}};
  const Json job =
      steered(queued_job("zone=h2"), {}, "nodeLabels: {zone: [hall]}", {flavors.begin(), flavors.end()});
  EXPECT_EQ(choose_flavor(template_of(job), flavors), 1);
}

TEST(Flavors, AJobThatIsNotKueuesOrHasNoRuleOnNodesIsLeftAlone) {
  for (const Json& job : {merged(queued_job("zone=a"), yaml("metadata: {labels: null}")),
                          queued_job("gang=true"), queued_job("zone=a;inject=false")})
    EXPECT_EQ(steered(job), job);
}

TEST(Flavors, AnUpdateChangesTheTemplateOnlyWithTheRules) {
  const Json first = steered(queued_job("gpu-model=L4"));
  const std::set<StringMap> new_nodes = {{{"nvidia.com/gpu.product", "Newest-GPU"}}};
  EXPECT_EQ(steered(queued_job("gpu-model=L4"), first, "{}", new_nodes), first);
  EXPECT_EQ(steered(first, first, "{}", new_nodes), first);
  EXPECT_EQ(steered(queued_job("gpu-model=L4"), queued_job("gpu-model=L4")), queued_job("gpu-model=L4"));
  for (const std::string rules : {"gpu-model=H100", "gang=true"}) {
    const Json edited = queued_job(rules, to_json(Json::Object{{"spec", template_of(first)["spec"]}}));
    EXPECT_EQ(steered(edited, first), steered(queued_job(rules)));
  }
}

TEST(Flavors, ThePodIsAsItWouldBeWithoutKueue) {
  for (const char* own : {"{}",
                          "spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                          "{nodeSelectorTerms: ["
                          "{matchExpressions: [{key: a, operator: Exists}]}, {matchFields: [{key: "
                          "metadata.name, operator: In, values: [node]}]}]}}}}"}) {
    const Json plain = queued_job("zone=a;market-type=spot;gpu-model=L4", own);
    const auto pod_of = [](const Json& job) { return admit(merged(ray_worker("w"), template_of(job))).pod; };
    EXPECT_NE(steered(plain), plain);
    EXPECT_EQ(pod_of(steered(plain)), pod_of(plain));
  }
}

}  // namespace
}  // namespace rayberth
