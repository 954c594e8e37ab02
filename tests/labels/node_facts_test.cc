#include "labels/node_facts.h"

#include "labels/gpu.h"
#include "placement/plan/rules.h"
#include "placement/workload/framework.h"
#include "tests/labels/sample_nodes.h"

namespace rayberth {
namespace {

bool passes(const std::string& rules, const NodeFacts& node, std::string_view extra = "{}") {
  const PodNeeds pod = decode_pod_needs(gpu_pod("p", 1, rules, extra));
  EXPECT_EQ(pod.bad_rule, "");
  return check_rules(pod.eligibility.rules, node) == Refusal::kNone;
}

TEST(NodeFacts, EveryProvidersMarketTypeIsKnown) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"cloud.google.com/gke-spot=true", "spot"},
      {"cloud.google.com/gke-preemptible=true,cloud.google.com/gke-nodepool=a", "spot"},
      {"cloud.google.com/gke-provisioning=preemptible", "spot"},
      {"cloud.google.com/gke-provisioning=standard", "on-demand"},
      {"cloud.google.com/gke-nodepool=a", "on-demand"},
      {"eks.amazonaws.com/capacityType=SPOT", "spot"},
      {"eks.amazonaws.com/capacityType=ON_DEMAND", "on-demand"},
      {"eks.amazonaws.com/capacityType=CAPACITY_BLOCK", "on-demand"},
      {"karpenter.sh/capacity-type=spot", "spot"},
      {"kubernetes.azure.com/scalesetpriority=spot", "spot"},
      {"kubernetes.azure.com/priority=spot,kubernetes.azure.com/cluster=a", "spot"},
      {"kubernetes.azure.com/priority=regular", "on-demand"},
      {"kubernetes.azure.com/cluster=a", "on-demand"},
      {"node-role.kubernetes.io/spot-worker=true", "spot"},
      {"oci.oraclecloud.com/oke-is-preemptible=true", "spot"},
      {"machine.openshift.io/interruptible-instance=", "spot"},
      {"spotinst.io/node-lifecycle=spot", "spot"},
      {"spotinst.io/node-lifecycle=od", "on-demand"},
      {"node.kubernetes.io/lifecycle=normal", "on-demand"},
      {"node-lifecycle=spot", "spot"},
      {"node-lifecycle=on-demand", "on-demand"},
      {"lifecycle=Ec2Spot", "spot"},
      {"scheduling.cast.ai/spot=true,cloud.google.com/gke-nodepool=a", "spot"},
      {"nebius.com/preemptible=true", "spot"},
      {"yandex.cloud/preemptible=false", "on-demand"},
      {"node.alibabacloud.com/spot-strategy=SpotAsPriceGo", "spot"},
      {"node.alibabacloud.com/spot-strategy=NoSpot", "on-demand"},
      {"karpenter.sh/capacity-type=something-new", ""},
      {"kubernetes.io/os=linux", ""},
  };
  for (const auto& [labels, type] : cases)
    EXPECT_EQ(facts(parse_pairs(labels)).location.market_type, type) << labels;
}

TEST(NodeFacts, SpotWinsWhenTwoKeysDisagree) {
  const Admitted bound = admit_and_bind(
      ray_worker("w"), {{"eks.amazonaws.com/capacityType", "ON_DEMAND"}, {kCapacityKey, "spot"}});
  EXPECT_EQ(status_of(bound.pod, "market-type"), "spot");
  EXPECT_THAT(bound.notices, ElementsAre(IsNotice("NodeLabelConflict", "capacityType=ON_DEMAND")));
}

TEST(NodeFacts, ReservedCapacityIsOnDemand) {
  EXPECT_EQ(facts({{kCapacityKey, "reserved"}}).location.market_type, "on-demand");
}

TEST(NodeFacts, AReservationThatCanBeTakenBackIsSpotWithoutConflict) {
  for (const std::string vendor : {"karpenter.k8s.aws", "eks.amazonaws.com"}) {
    const std::string key = vendor + "/capacity-reservation-interruptible";
    const NodeFacts lent = facts({{kCapacityKey, "reserved"}, {key, "true"}});
    EXPECT_EQ(lent.location.market_type, "spot");
    EXPECT_EQ(lent.market_conflict, "");
    EXPECT_EQ(facts({{kCapacityKey, "reserved"}, {key, "false"}}).location.market_type, "on-demand");
  }
}

TEST(NodeFacts, InAMixedPoolEachPodGetsItsOwnNodesValue) {
  for (const std::string type : {"spot", "on-demand"}) {
    const Json pod = ray_worker("w", "spec: {nodeSelector: {karpenter.sh/nodepool: mixed}}");
    EXPECT_EQ(status_of(admit(pod).pod, "market-type"), "");
    EXPECT_EQ(status_of(admit_and_bind(pod, {{kCapacityKey, type}}).pod, "market-type"), type);
  }
}

TEST(NodeFacts, ABareNumberIsNoZoneOnAzureOnly) {
  EXPECT_EQ(facts({{kZoneKey, "0"}, {"kubernetes.azure.com/cluster", "a"}}).location.zone, "");
  EXPECT_EQ(facts({{kZoneKey, "0"}}, "azure:///subscriptions/a").location.zone, "");
  EXPECT_EQ(facts({{kZoneKey, "eastus-1"}}, "azure:///subscriptions/a").location.zone, "eastus-1");
  EXPECT_EQ(facts({{kZoneKey, "0"}}).location.zone, "0");
}

TEST(NodeFacts, TheOldTopologyKeysAreAFallback) {
  const Location location = facts({{kZoneKey, "new"},
                                   {"failure-domain.beta.kubernetes.io/zone", "old"},
                                   {"failure-domain.beta.kubernetes.io/region", "r"}})
                                .location;
  EXPECT_EQ(location, (Location{"", "new", "r"}));
}

TEST(NodeFacts, AGpuNodeWithNoProductLabelHasNoModel) {
  const Node node =
      decode_node(node_object("a", {{"nvidia.com/gpu.present", "true"}}, "{nvidia.com/gpu: 8}"));
  EXPECT_EQ(amount_of(node.allocatable, "nvidia.com/gpu"), 8000);
  EXPECT_EQ(facts_of(node, built_in_keys()).gpu_model, "");
  EXPECT_THAT(override_labels_of(admit_and_bind(ray_worker("w"), labels_of(node)).pod), IsEmpty());
}

TEST(NodeFacts, AProductGivesItsFamilyAndMemory) {
  const std::vector<std::tuple<std::string, std::string, int>> cases = {
      {"Tesla-T4-SHARED", "T4", 16},
      {"NVIDIA-A100-PCIE-40GB", "A100", 40},
      {"A100-SXM4-40GB-MIG-1g.5gb", "A100", 5},
      {"NVIDIA-H100-80GB-HBM3", "H100", 80},
      {"nvidia-tesla-a100", "A100", 40},
      {"nvidia-h100-mega-80gb", "H100", 80},
      {"nvidia-b200", "B200", 180},
      {"a10g", "A10G", 24},
      {"NVIDIA-A10", "A10", 24},
      {"NVIDIA-A100", "A100", 0},
      {"NVIDIA-H100-NVL", "H100", 94},
      {"NVIDIA-GH200-480GB", "GH200", 96},
      {"Quadro-RTX-6000", "RTX-6000", 24},
      {"NVIDIA-RTX-6000-Ada-Generation", "RTX-6000-ADA", 48},
      {"NVIDIA-RTX-PRO-6000-Blackwell-Server-Edition", "RTX-PRO-6000", 96},
      {"AMD_Instinct_MI300X_OAM", "MI300X", 192},
      {"NVIDIA-GeForce-RTX-4090", "RTX-4090", 24},
      {"NVIDIA-RTX-A6000", "A6000", 48},
      {"tpu-v6e-slice", "tpu-v6e-slice", 0},
      {"Mystery", "Mystery", 0}};
  for (const auto& [product, model, gib] : cases) {
    const NodeFacts found = facts({{"nvidia.com/gpu.product", product}});
    EXPECT_EQ(found.gpu_model, model);
    EXPECT_EQ(found.gpu_memory_mib, gib * 1024) << product;
  }
}

TEST(NodeFacts, MemoryIsTheSizeACardIsSoldUnder) {
  EXPECT_EQ(facts({{"nvidia.com/gpu.memory", "81559"}}).gpu_memory_mib, 80 * 1024);
  EXPECT_EQ(nominal_memory_mib(15360), 16 * 1024);
  EXPECT_EQ(nominal_memory_mib(40960), 40 * 1024);
  EXPECT_EQ(nominal_memory_mib(70000), 70000);
}

TEST(NodeFacts, ModelAndMemoryComeFromWhateverTheNodeSays) {
  const std::vector<std::tuple<std::string, std::string, int>> cases = {
      {"type=Standard_NC8as_T4_v3", "T4", 16},
      {"type=standard_nc6s_v3", "V100", 16},
      {"type=Standard_ND96asr_v4", "A100", 40},
      {"type=Standard_ND96amsr_A100_v4", "A100", 80},
      {"type=Standard_NC40ads_H100_v5,azure=H100", "H100", 94},
      {"type=Standard_NC288ds_xl_RTXPRO6000BSE_v6", "RTX-PRO-6000", 96},
      {"type=Standard_D8s_v3", "", 0},
      {"type=p4de.24xlarge", "A100", 80},
      {"type=ml.g5.12xlarge", "A10G", 24},
      {"type=g5g.xlarge", "T4G", 16},
      {"type=p6e-gb200.36xlarge,aws=b200,aws-memory=189471", "GB200", 186},
      {"type=g6.48xlarge,aws=l4,aws-memory=183105", "L4", 24},
      {"type=m5.large", "", 0},
      {"type=a3-ultragpu-8g", "H200", 141},
      {"type=n1-standard-8", "", 0},
      {"type=ct6e-standard-4t", "TPU-V6E", 0},
      {"type=BM.GPU.A100-v2.8", "A100", 80},
      {"type=VM.GPU.A10.1", "A10", 24},
      {"type=BM.GPU4.8", "A100", 40},
      {"type=ecs.gn6i-c4g1.xlarge", "T4", 16},
      {"type=gpu-6000adax1-48gb", "RTX-6000-ADA", 48},
      {"type=p4d.24xlarge,product=Tesla-T4", "T4", 16},
      {"type=g4dn.xlarge,product=unknown", "T4", 16},
      {"amd=AMD_Instinct_MI210,amd.com/gpu.vram=64G", "MI210", 64},
      {"amd.com/gpu.vram=32G", "", 32},
      {"aliyun.accelerator/nvidia_name=NVIDIA-L20,aliyun.accelerator/nvidia_mem=46068MiB", "L20", 48},
      {"gpu.nvidia.com/class=A100_NVLINK_80GB", "A100", 80},
      {"nebius.com/gpu-name=RTX6000", "RTX-PRO-6000", 96},
      {"k8s.amazonaws.com/accelerator=nvidia-tesla-t4", "T4", 16},
      {"accelerator=nvidia,k8s.amazonaws.com/accelerator=pool-2", "", 0},
      // A part of a card.
      {"gke=nvidia-tesla-a100,partition=1g.5gb", "A100", 5},
      {"gke=nvidia-h200-141gb,partition=3g.71gb", "H200", 71},
      {"gke=nvidia-l4,cloud.google.com/gke-max-shared-clients-per-gpu=4", "L4", 6},
      {"product=NVIDIA-H100-NVL-MIG-1g.12gb,memory=11008", "H100", 12},
      {"product=NVIDIA-A100-SXM4-40GB-MIG-2g.10gb-SHARED,replicas=2,aws-memory=40960", "A100", 5},
      {"aws=a100,aws-memory=81920,nvidia.com/mig.config=all-1g.10gb", "A100", 10},
      {"aws=a100,aws-memory=81920,nvidia.com/mig.config=all-disabled", "A100", 80},
      {"product=Tesla-T4-SHARED,memory=15360,replicas=4", "T4", 4},
      {"product=Tesla-T4,memory=15360,replicas=1", "T4", 16},
      {"product=NVIDIA-A10-4Q", "A10", 4},
      {"product=GRID-A100D-2-20C", "A100", 20},
      {"product=NVIDIA-RTX6000-Ada-8Q", "RTX-6000-ADA", 8},
      {"type=Standard_NV12ads_A10_v5,azure=A10", "A10", 8},
      {"type=Standard_NC36ds_xl_RTXPRO6000BSE_v6", "RTX-PRO-6000", 24},
      {"type=g6f.2xlarge,aws=l4", "L4", 6},
      {"type=g4-standard-24,gke=nvidia-rtx-pro-6000", "RTX-PRO-6000", 48}};
  for (const auto& [labels, model, gib] : cases) {
    const NodeFacts found = facts(labels_in(labels));
    EXPECT_EQ(found.gpu_model, model) << labels;
    EXPECT_EQ(found.gpu_memory_mib, gib * 1024) << labels;
  }
}

TEST(NodeFacts, ACardAnswersToEveryonesNameForItAndToNoOther) {
  // The node, names that it has, and names that it has not.
  const std::vector<std::array<std::string, 3>> cases = {
      {"product=NVIDIA-A100-SXM4-80GB", "A100,A100-80G,a100-80gb,A100_NVLINK_80GB,nvidia-a100-80gb,A100-SXM",
       "A100-40G,A10,A800,nvidia-tesla-a100,NVIDIA-A100-80GB-PCIe,A100-MYSTERY"},
      {"gke=nvidia-tesla-a100,partition=1g.5gb", "A100-40G,NVIDIA-A100-SXM4-40GB", "A100-80G,A100-5G"},
      {"aws=a100,aws-memory=81920", "A100-80G", "A100-40G"},
      {"aws=a100", "A100", "A100-40G,A100-80G"},
      {"product=NVIDIA-H100-80GB-HBM3", "H100-SXM,H100-80G,nvidia-h100-80gb", "H100-NVL,H100-PCIe,H200"},
      {"gke=nvidia-h100-mega-80gb", "H100,NVIDIA-H100-80GB-HBM3,nvidia-h100-mega-80gb", "nvidia-h100-80gb"},
      {"type=Standard_NC40ads_H100_v5", "NVIDIA-H100-NVL,H100-94GB", "H100-80G"},
      {"type=g4dn.xlarge", "T4,Tesla-T4,nvidia-tesla-t4,T4-16GB", "T4G,T400,Tesla-T4-SHARED"},
      {"product=NVIDIA-A10G", "a10g", "A10,A100"},
      {"product=NVIDIA-L40S", "L40S,nvidia-l40s", "L40,L4"},
      {"type=p6e-gb200.36xlarge,aws=b200", "GB200,nvidia-gb200", "B200,nvidia-b200"},
      {"product=Quadro-RTX-6000", "RTX6000,RTX-6000", "RTX-6000-Ada,RTX-PRO-6000,A6000,RTX"},
      {"product=NVIDIA-RTX-6000-Ada-Generation", "RTX6000Ada,RTX6000-Ada",
       "RTX-6000,Quadro-RTX-6000,RTX-A6000"},
      {"product=NVIDIA-RTX-A6000", "A6000,RTXA6000,RTX-A6000", "RTX-6000"},
      {"aws=rtx-pro-server-6000",
       "RTXPRO6000,nvidia-rtx-pro-6000,NVIDIA-RTX-PRO-6000-Blackwell-Server-Edition",
       "RTX-6000,NVIDIA-RTX-PRO-6000-Blackwell-Workstation-Edition"},
      {"product=NVIDIA-GeForce-RTX-4070-Ti", "RTX4070Ti", "RTX-4070,RTX-4070-Ti-Super"},
      {"amd=AMD_Instinct_MI300X_OAM", "MI300X,AMD-Instinct-MI300X-OAM", "MI300A,AMD-Instinct-MI300X-HF"},
      {"amd=AMD_Instinct_MI250X", "AMD-Instinct-MI250X", "MI250,AMD-Instinct-MI250X-MI250"},
      {"aws=radeon-pro-v520", "V520,AMD-Radeon-Pro-V520", "V620"},
      {"aws=gaudi-hl-205", "Intel-GAUDI", "Gaudi2"},
      {"gpu.intel.com/product=Max_1550", "Intel-GPU-Max-1550", "Intel-GPU-Max-1100"},
      {"tpu=tpu-v6e-slice", "TPU-V6E,v6e,tpu-v6e-slice", "TPU-V5P"},
      {"tpu=tpu-v5-lite-podslice", "TPU-V5LITEPOD,TPU-V5E", "TPU-V5P,tpu-v5-lite-device"},
      {"tpu=tpu7x", "TPU-V7X,tpu7x", "TPU-V6E"}};
  for (const auto& [labels, its, others] : cases) {
    const NodeFacts node = facts(labels_in(labels));
    for (const std::string& name : split(its, ','))
      EXPECT_TRUE(passes("gpu-model=" + name, node)) << labels << " is " << name;
    for (const std::string& name : split(others, ','))
      EXPECT_FALSE(passes("gpu-model=" + name, node)) << labels << " is not " << name;
  }
}

TEST(NodeFacts, APodThatAsksForASliceGetsItsMemory) {
  const auto asks = [](const std::string& resource, const std::string& memory, const std::string& labels) {
    return passes("gpu-memory=" + memory, facts(labels_in(labels)),
                  "spec: {containers: [{name: ray, resources: {requests: {" + resource + "}}}]}");
  };
  const std::string card = "product=NVIDIA-A100-SXM4-40GB,memory=40960";
  EXPECT_TRUE(asks("nvidia.com/gpu: 1", "40Gi", card));
  EXPECT_FALSE(asks("nvidia.com/mig-1g.5gb: 1", "10Gi", card));
  EXPECT_TRUE(asks("nvidia.com/mig-3g.20gb: 1", "20Gi", card));
  EXPECT_TRUE(asks("nvidia.com/mig-1g.10gb.me: 1", "10Gi", ""));
  EXPECT_FALSE(asks("nvidia.com/mig-3g.20gb: 1, nvidia.com/mig-1g.5gb: 1", "20Gi", card));
  EXPECT_FALSE(asks("nvidia.com/mig-3g.20gb.shared: 1", "20Gi", card + ",nvidia.com/mig-3g.20gb.replicas=2"));
  EXPECT_TRUE(asks("nvidia.com/mig-3g.20gb: 1", "10Gi", card + ",nvidia.com/mig-3g.20gb.replicas=2"));
  EXPECT_FALSE(asks("nvidia.com/gpu: 1, nvidia.com/gpumem: 3000", "4Gi", card));
}

TEST(NodeFacts, ADeviceSpeaksForItself) {
  NodeFacts node = facts(labels_in("product=Tesla-T4,memory=15360"));
  set_gpu_from_device(node, "NVIDIA H100 80GB HBM3", 81559);
  EXPECT_EQ(node.gpu_product, "NVIDIA-H100-80GB-HBM3");
  EXPECT_EQ(node.gpu_model, "H100");
  EXPECT_TRUE(passes("gpu-model=H100-80G;gpu-memory=80Gi", node));
  EXPECT_FALSE(passes("gpu-model=Tesla-T4", node));

  const NodeFacts whole = node;
  set_gpu_from_device(node, "", 0);
  set_gpu_from_device(node, "NVIDIA H100 80GB HBM3", 81559);
  EXPECT_EQ(node, whole);

  for (const auto& [product, mib, gib] :
       std::vector<std::tuple<std::string, int, int>>{{"NVIDIA H100 80GB HBM3", 9984, 10},
                                                      {"NVIDIA H200", 16896, 18},
                                                      {"NVIDIA H200", 143771, 141},
                                                      {"NVIDIA L4", 0, 24},
                                                      {"NVIDIA L4", 23034, 24},
                                                      {"", 40192, 40},
                                                      {"Mystery (rev. 2)", 0, 0}}) {
    NodeFacts bare;
    set_gpu_from_device(bare, product, mib);
    EXPECT_EQ(bare.gpu_memory_mib, gib * 1024) << product;
    EXPECT_TRUE(is_label_value(bare.gpu_model)) << bare.gpu_model;
  }
}

TEST(NodeFacts, RaysNameForACardIsKnownFromAnyOther) {
  const StringMap cases = {{"nvidia-l4", "L4"},
                           {"nvidia-tesla-a100", "A100"},
                           {"A100-80G", "A100"},
                           {"a10g", "A10G"},
                           {"NVIDIA H100 80GB HBM3", "H100"},
                           {"NVIDIA-H20-3e", "H20"},
                           {"GRID-A100D-80C", "A100D"},
                           {"A6000", "RTX"},
                           {"NVIDIA-GeForce-RTX-2060", "G"},
                           {"NVIDIA-Z900", "Z900"},
                           {"MI300X", "AMD-Instinct-MI300X-OAM"},
                           {"AMD-Instinct-MI250X-MI250", "AMD-Instinct-MI250X-MI250"},
                           {"tpu-v5-lite-podslice", "TPU-V5LITEPOD"},
                           {"tpu-v6e-slice", "TPU-V6E"},
                           {"tpu7x", "TPU-V7X"},
                           {"Mystery", ""},
                           {"", ""}};
  for (const auto& [name, type] : cases) EXPECT_EQ(ray_accelerator_type(name), type) << name;
}

TEST(NodeFacts, APlaceholderIsNoPlace) {
  for (const std::string value :
       {"no-imds-data", "Unknown", "none", "N_A", "00000000-0000-0000-0000-000000000000.0"}) {
    const StringMap labels = {{"rack", value}, {"nvidia.com/gpu.clique", value}, {kZoneKey, value}};
    EXPECT_EQ(place_under({.labels = labels}, "rack"), "") << value;
    const Json pod = admit_and_bind(gpu_pod("p", 1, "required-topology=rack"), labels).pod;
    EXPECT_THAT(override_labels_of(pod), IsEmpty()) << value;
    EXPECT_EQ(status_of(pod, "zone"), "");
  }
  for (const std::string value : {"0", "na", "nn-1", "unknown-7"})
    EXPECT_EQ(place_under({.labels = {{"rack", value}}}, "rack"), value);
  EXPECT_EQ(place_under({.labels = {{kZoneKey, "0"}}, .provider_id = "azure:///a"}, kZoneKey), "");
}

}  // namespace
}  // namespace rayberth
