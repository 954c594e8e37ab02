// The node affinity that rules are compiled to, against the nodes that providers make.

#include "labels/gpu.h"
#include "placement/plan/rules.h"
#include "placement/workload/framework.h"
#include "tests/labels/sample_nodes.h"

namespace rayberth {
namespace {

// The nodes that each provider makes.
const std::map<std::string, Strings>& fleets() {
  static const std::map<std::string, Strings> all = [] {
    std::map<std::string, Strings> nodes = {
        {"gke",
         {"gke=nvidia-tesla-a100,type=a2-highgpu-1g", "gke=nvidia-tesla-a100,partition=1g.5gb",
          "gke=nvidia-a100-80gb,cloud.google.com/gke-spot=true", "gke=nvidia-a100-80gb,partition=3g.40gb",
          "gke=nvidia-l4,cloud.google.com/gke-preemptible=true", "gke=nvidia-tesla-v100",
          "gke=nvidia-tesla-t4,cloud.google.com/gke-provisioning=spot,product=Tesla-T4-SHARED,replicas=2",
          "gke=nvidia-h100-80gb", "gke=nvidia-h100-mega-80gb,product=NVIDIA-H100-80GB-HBM3",
          "gke=nvidia-gb300", "gke=nvidia-b200", "gke=nvidia-gb200", "gke=nvidia-z900-300gb",
          "gke=nvidia-rtx-pro-6000,type=g4-standard-12", "gke=nvidia-rtx-pro-6000,type=g4-standard-48",
          "tpu=tpu-v6e-slice", "type=n2-standard-8"}},
        {"eks",
         {"eks.amazonaws.com/capacityType=SPOT,type=g6.xlarge",
          "eks.amazonaws.com/capacityType=CAPACITY_BLOCK", "node-lifecycle=spot", "node-lifecycle=on-demand",
          "eks.amazonaws.com/capacityType=ON_DEMAND,node.kubernetes.io/lifecycle=spot"}},
        {"eks-auto",
         {"capacity=spot,eks.amazonaws.com/instance-gpu-name=l4,eks.amazonaws.com/instance-gpu-memory=22888",
          "capacity=reserved,eks.amazonaws.com/capacity-reservation-interruptible=true",
          "capacity=reserved,eks.amazonaws.com/capacity-reservation-interruptible=false"}},
        {"karpenter",
         {"capacity=reserved,aws=a100,aws-memory=81920,type=p4de.24xlarge",
          "capacity=on-demand,aws=a100,aws-memory=40960,type=p4d.24xlarge",
          "aws=a100,aws-memory=40960,type=p4d.24xlarge,product=A100-SXM4-40GB-MIG-1g.5gb,memory=4864",
          "capacity=spot,aws=l4,aws-memory=22888,type=g6.xlarge", "aws=l4,aws-memory=2861,type=g6f.large",
          "aws=v100,aws-memory=32768,type=p3dn.24xlarge",
          "aws=radeon-pro-v520,aws-memory=8192,type=g4ad.xlarge", "aws=t4g,aws-memory=16384,type=g5g.xlarge",
          "aws=t4,aws-memory=16384,product=Tesla-T4-SHARED",
          "aws=b200,aws-memory=183359,type=p6-b200.48xlarge",
          "aws=b200,aws-memory=189471,type=p6e-gb200.36xlarge",
          "aws=b300,aws-memory=284208,type=p6e-gb300.36xlarge",
          "aws=b300,aws-memory=275040,type=p6-b300.48xlarge",
          "aws=rtx-pro-server-6000,aws-memory=98304,type=g7e.2xlarge"}},
        {"aks",
         {"kubernetes.azure.com/cluster=a,type=Standard_NC4as_T4_v3",
          "kubernetes.azure.com/scalesetpriority=spot", "kubernetes.azure.com/priority=spot"}},
        {"aks-karpenter",
         {"capacity=spot,azure=A100,type=Standard_NC24ads_A100_v4", "type=Standard_ND96asr_v4",
          "type=Standard_NC6s_v3", "type=Standard_ND40rs_v2", "azure=T4,type=Standard_NC4as_T4_v3",
          "azure=A10,type=Standard_NV6ads_A10_v5", "azure=A10,type=Standard_NV36ads_A10_v5",
          "azure=H100,type=Standard_NC40ads_H100_v5", "azure=GB200,type=Standard_ND128isr_NDR_GB200_v6",
          "type=Standard_NC288ds_xl_RTXPRO6000BSE_v6"}}};
    for (std::string& labels : nodes["gke"]) labels += ",cloud.google.com/gke-nodepool=a";
    return nodes;
  }();
  return all;
}

Json admitted_with(const std::string& rules, const std::string& config) {
  const Json pod =
      admit(gpu_pod("p", 1, rules, "spec: {schedulerName: default-scheduler}"), config_of(config)).pod;
  EXPECT_EQ(admit(pod, config_of(config)).patch, Json(Json::Array())) << "on the second pass";
  return pod;
}

TEST(Affinity, AgreesWithTheExtenderOrLeavesTheRuleToIt) {
  Strings all_rules = {"market-type=spot",
                       "market-type=on-demand",
                       "gpu-memory=8Gi",
                       "gpu-memory=24Gi",
                       "gpu-memory=80Gi",
                       "gpu-memory=200Gi",
                       "gpu-memory=40Gi;gpu-model=A100;market-type=spot",
                       "gpu-memory=24Gi;gpu-model=Z900,A10",
                       "gpu-model=L4,H100",
                       "gpu-model=A100,TPU-V6E"};
  for (const char* model : {"a100",
                            "A100-40G",
                            "A100-80G",
                            "nvidia-a100-80gb",
                            "nvidia-h100-80gb",
                            "NVIDIA-H100-80GB-HBM3",
                            "H100-NVL",
                            "V100",
                            "V100-32GB",
                            "T4",
                            "Tesla-T4-SHARED",
                            "A10",
                            "B200",
                            "GB200",
                            "B300",
                            "GB300",
                            "V520",
                            "radeon-pro-v520",
                            "RTX-PRO-6000",
                            "RTX-6000",
                            "Z900",
                            "Mystery"})
    all_rules.push_back(std::string("gpu-model=") + model);
  for (const auto& [provider, fleet] : fleets()) {
    for (const std::string& rules : all_rules) {
      const PodNeeds pod = decode_pod_needs(admitted_with(rules, "provider: " + provider));
      for (const std::string& text : fleet) {
        const StringMap labels = labels_in(text);
        const bool by_rules = check_rules(pod.eligibility.rules, facts(labels)) == Refusal::kNone;
        const bool by_affinity = pod.eligibility.constraint.matches("", labels);
        EXPECT_TRUE(pod.scheduler_name == "rayberth-sampled" ? by_affinity == by_rules
                                                             : by_affinity || !by_rules)
            << provider << " " << rules << " " << text;
      }
    }
  }
}

TEST(Affinity, NamesTheValuesThatTheProvidersNodesHave) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"aks-karpenter", "V100-32GB", "instance-type in Standard_ND40rs_v2"},
      {"aks-karpenter", "A100", "sku-gpu-name in A100 or instance-type in Standard_ND96asr_v4"},
      {"aks-karpenter", "L4", ""},
      {"karpenter", "radeon-pro-v520", "instance-gpu-name in radeon-pro-v520"},
      {"karpenter", "A100-80G", "instance-gpu-name in a100 instance-type not p4d.24xlarge"},
      {"karpenter", "GB200", "instance-type in p6e-gb200.36xlarge"},
      {"karpenter", "GB300", ""},
      {"karpenter", "A10", ""},
      {"karpenter", "RTX-PRO-4500", "instance-gpu-name in rtx-pro-4500"},
      {"eks-auto", "RTX-PRO-4500", "instance-gpu-name in rtx-pro-4500"},
      {"eks-auto", "RTX-PRO-6000", "instance-gpu-name in rtx-pro-server-6000"},
      {"gke", "A100-40G,GB300", "gke-accelerator in nvidia-tesla-a100,nvidia-gb300"},
      {"gke", "TPU-V6E", "gke-tpu-accelerator in tpu-v6e-slice"}};
  for (const auto& [provider, model, expected] : cases) {
    Strings terms;
    for (const Term& term :
         decode_pod(admitted_with("gpu-model=" + model, "provider: " + provider)).constraint.terms) {
      Strings words;
      for (const Requirement& one : term) {
        words.push_back(split(one.key, '/').back() +
                        (one.op == Requirement::Operator::kIn ? " in " : " not ") + join(one.values, ","));
      }
      terms.push_back(join(words, " "));
    }
    EXPECT_EQ(join(terms, " or "), expected) << provider << " " << model;
  }
}

TEST(Affinity, HonoursTheAdministratorsKeys) {
  const std::string config =
      R"({provider: gke, nodeLabels: {gpuProduct: [card], marketType: [{key: cheap, spot: ["*"]}]}})";
  const auto admits_node = [&](const std::string& rules, const std::string& labels) {
    return decode_pod(admitted_with(rules, config)).constraint.matches("", labels_in(labels));
  };
  EXPECT_TRUE(admits_node("market-type=spot", "cheap=1"));
  EXPECT_FALSE(admits_node("market-type=on-demand", "cheap=1"));
  EXPECT_TRUE(admits_node("gpu-model=L4;gpu-memory=24Gi", "card=L4"));
  EXPECT_FALSE(admits_node("gpu-model=L4", "gke=nvidia-tesla-t4"));
}

TEST(Affinity, NamesKarpentersLabelForLentCapacityOnlyWhenToldTo) {
  const std::string key = "karpenter.k8s.aws/capacity-reservation-interruptible";
  const StringMap lent = {{kCapacityKey, "reserved"}, {key, "true"}};
  const Json plain = admitted_with("market-type=on-demand", "provider: karpenter");
  EXPECT_THAT(to_json(plain), Not(HasSubstr(key)));
  EXPECT_EQ(decode_pod(plain).scheduler_name, "rayberth");
  const std::string config =
      "{provider: karpenter, nodeLabels: {marketType: [{key: " + key + ", spot: ['true']}]}}";
  EXPECT_FALSE(decode_pod(admitted_with("market-type=on-demand", config)).constraint.matches("", lent));
  EXPECT_TRUE(decode_pod(admitted_with("market-type=spot", config)).constraint.matches("", lent));
}

}  // namespace
}  // namespace rayberth
