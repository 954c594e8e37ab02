#include "labels/providers.h"

#include "labels/gpu_catalog.h"
#include "labels/location.h"

namespace rayberth {
namespace {

constexpr const char* kGkeSpot = "cloud.google.com/gke-spot";
constexpr const char* kGkePreemptible = "cloud.google.com/gke-preemptible";
constexpr const char* kEksCapacity = "eks.amazonaws.com/capacityType";
constexpr const char* kKarpenterCapacity = "karpenter.sh/capacity-type";
constexpr const char* kAksScaleSetPriority = "kubernetes.azure.com/scalesetpriority";
constexpr const char* kAksPriority = "kubernetes.azure.com/priority";
constexpr const char* kGkeProvisioning = "cloud.google.com/gke-provisioning";
constexpr const char* kGkePartition = "cloud.google.com/gke-gpu-partition-size";
constexpr const char* kKarpenterLent = "karpenter.k8s.aws/capacity-reservation-interruptible";
constexpr const char* kEksLent = "eks.amazonaws.com/capacity-reservation-interruptible";
constexpr const char* kOciPreemptible = "oci.oraclecloud.com/oke-is-preemptible";
constexpr const char* kLifecycle = "node.kubernetes.io/lifecycle";
constexpr const char* kEksctlLifecycle = "node-lifecycle";

Requirement in(const char* key, Strings values) {
  return {key, Requirement::Operator::kIn, std::move(values)};
}
Requirement not_in(const char* key, const char* value) {
  return {key, Requirement::Operator::kNotIn, {value}};
}

std::vector<GpuOffer> gke_offers() {
  std::vector<GpuOffer> offers;
  for (const GpuLabel& label : gke_gpu_labels())
    offers.push_back({std::string(label.key), std::string(label.value)});
  for (const char* fraction : {"g4-standard-6", "g4-standard-12", "g4-standard-24"})
    offers.push_back({"cloud.google.com/gke-accelerator", "nvidia-rtx-pro-6000", {fraction}});
  return offers;
}

// The value is EC2's name for the GPU, in lower case.
std::vector<GpuOffer> aws_offers(const char* key) {
  return {{key, "k80"},
          {key, "m60"},
          {key, "t4"},
          {key, "t4g"},
          {key, "a10g"},
          {key, "l4"},
          {key, "l40s"},
          {key, "v100", {"p3.2xlarge", "p3.8xlarge", "p3.16xlarge"}},
          {key, "v100", {"p3dn.24xlarge"}},
          {key, "a100", {"p4d.24xlarge"}},
          {key, "a100", {"p4de.24xlarge"}},
          {key, "h100", {"p5.4xlarge", "p5.48xlarge"}},
          {key, "h200", {"p5e.48xlarge", "p5en.48xlarge"}},
          {key, "b200", {"p6-b200.48xlarge"}},
          {key, "b200", {"p6e-gb200.36xlarge"}},
          {key, "b300", {"p6-b300.48xlarge"}},
          {key, "rtx-pro-4500"},
          {key, "rtx-pro-server-6000"},
          {key, "radeon-pro-v520"},
          {key, "gaudi-hl-205"}};
}

// Karpenter takes the value from the name of the size, and the older sizes name no GPU.
std::vector<GpuOffer> azure_offers() {
  const char* key = "karpenter.azure.com/sku-gpu-name";
  return {{key, "T4"},
          {key, "A10"},
          {key, "A10", {"Standard_NV6ads_A10_v5"}},
          {key, "A10", {"Standard_NV12ads_A10_v5"}},
          {key, "A10", {"Standard_NV18ads_A10_v5"}},
          {key, "A100", {"Standard_NC24ads_A100_v4", "Standard_NC48ads_A100_v4", "Standard_NC96ads_A100_v4"}},
          {key, "A100", {"Standard_ND96amsr_A100_v4"}},
          {key, "H100", {"Standard_NC40ads_H100_v5", "Standard_NC80adis_H100_v5"}},
          {key, "H100", {"Standard_ND96isr_H100_v5"}},
          {key, "H200", {"Standard_ND96isr_H200_v5"}},
          {"", "", {"Standard_ND96asr_v4"}},
          {"", "", {"Standard_NC6s_v3", "Standard_NC12s_v3", "Standard_NC24s_v3", "Standard_NC24rs_v3"}},
          {"", "", {"Standard_ND40rs_v2"}},
          {"", "", {"Standard_NV12s_v3", "Standard_NV24s_v3", "Standard_NV48s_v3"}},
          {"", "", {"Standard_ND96isr_MI300X_v5", "Standard_ND96is_MI300X_v5"}}};
}

std::vector<Provider> make_providers() {
  const std::vector<Term> karpenter_spot = {{in(kKarpenterCapacity, {"spot"})}};
  const std::vector<Term> karpenter_on_demand = {{in(kKarpenterCapacity, {"on-demand", "reserved"})}};
  const Taint aks_taint{kAksScaleSetPriority, "spot", "NoSchedule"};
  const Taint gke_taint{kGkeSpot, "true", "NoSchedule"};
  const Taint gke_old_taint{kGkePreemptible, "true", "NoSchedule"};
  const Taint oci_taint{kOciPreemptible, "", "NoSchedule"};
  // Its nodes may be on any cloud, and a toleration does no harm on the others.
  const std::vector<Taint> all_taints = {aks_taint, gke_taint, gke_old_taint, oci_taint};
  const Strings aws_topology = {"topology.k8s.aws/network-node-layer-1",
                                "topology.k8s.aws/network-node-layer-2",
                                "topology.k8s.aws/network-node-layer-3"};
  Strings aws_deep_topology = aws_topology;
  aws_deep_topology.emplace_back("topology.k8s.aws/network-node-layer-4");
  return {
      {.name = "generic", .spot_taints = all_taints},
      {.name = "gke",
       .spot = {{in(kGkeSpot, {"true"})}, {in(kGkePreemptible, {"true"})}},
       .on_demand = {{not_in(kGkeSpot, "true"), not_in(kGkePreemptible, "true")}},
       .other_market_keys = {kGkeProvisioning},
       .spot_taints = {gke_taint, gke_old_taint},
       .gpu_offers = gke_offers(),
       .gpu_slice_key = kGkePartition,
       .gpu_slices = {"1g.5gb",  "1g.10gb", "2g.10gb", "1g.18gb", "1g.20gb", "2g.20gb", "3g.20gb",
                      "1g.23gb", "1g.24gb", "1g.35gb", "2g.35gb", "3g.40gb", "7g.40gb", "1g.45gb",
                      "2g.45gb", "1g.47gb", "2g.47gb", "2g.48gb", "3g.71gb", "4g.71gb", "7g.80gb",
                      "3g.90gb", "4g.90gb", "3g.93gb", "4g.93gb", "4g.96gb"},
       .topology = {"cloud.google.com/gce-topology-block", "cloud.google.com/gce-topology-subblock",
                    "cloud.google.com/gce-topology-host"}},
      {.name = "eks",
       .spot = {{in(kEksCapacity, {"SPOT"})}},
       .on_demand = {{in(kEksCapacity, {"ON_DEMAND", "CAPACITY_BLOCK"})}},
       .other_market_keys = {kLifecycle, kEksctlLifecycle},
       .topology = aws_topology},
      {.name = "eks-auto",
       .spot = karpenter_spot,
       .on_demand = karpenter_on_demand,
       .other_market_keys = {kEksLent},
       .gpu_offers = aws_offers("eks.amazonaws.com/instance-gpu-name"),
       .gpu_memory_key = "eks.amazonaws.com/instance-gpu-memory",
       .topology = aws_topology},
      {.name = "karpenter",
       .spot = karpenter_spot,
       .on_demand = karpenter_on_demand,
       // A Karpenter from before this label ignores every pod that names it.
       .unsafe_market_key = kKarpenterLent,
       .gpu_offers = aws_offers("karpenter.k8s.aws/instance-gpu-name"),
       .gpu_memory_key = "karpenter.k8s.aws/instance-gpu-memory",
       .topology = aws_topology},
      {.name = "aks",
       .spot = {{in(kAksScaleSetPriority, {"spot"})}, {in(kAksPriority, {"spot"})}},
       .on_demand = {{not_in(kAksScaleSetPriority, "spot"), not_in(kAksPriority, "spot")}},
       .spot_taints = {aks_taint}},
      {.name = "aks-karpenter",
       .spot = karpenter_spot,
       .on_demand = karpenter_on_demand,
       .spot_taints = {aks_taint},
       .gpu_offers = azure_offers()},
      {.name = "oci",
       .spot_taints = {oci_taint},
       .topology = {"oci.oraclecloud.com/host.network_block_id", "oci.oraclecloud.com/host.rack_id"}},
      {.name = "oci-rdma",
       .spot_taints = {oci_taint},
       .topology = {"oci.oraclecloud.com/rdma.hpc_island_id", "oci.oraclecloud.com/rdma.network_block_id",
                    "oci.oraclecloud.com/rdma.local_block_id"}},
      {.name = "aws-4-layers", .topology = aws_deep_topology},
      {.name = "nebius", .topology = {"topology.nebius.com/tier-2", "topology.nebius.com/tier-1"}},
      {.name = "topograph",
       .spot_taints = all_taints,
       .topology = {"network.topology.nvidia.com/core", "network.topology.nvidia.com/spine",
                    "network.topology.nvidia.com/leaf"}},
      {.name = "topograph-block",
       .spot_taints = all_taints,
       .topology = {"network.topology.nvidia.com/datacenter", "network.topology.nvidia.com/spine",
                    "network.topology.nvidia.com/block"}},
  };
}

}  // namespace

std::string_view MarketKey::meaning(const std::string& value) const {
  const auto lists = [&](const Strings& values) {
    return std::ranges::any_of(values,
                               [&](const std::string& v) { return v == "*" || lower(v) == lower(value); });
  };
  if (lists(spot)) return kSpot;
  return lists(on_demand) ? kOnDemand : "";
}

const NodeLabelKeys& built_in_keys() {
  static const NodeLabelKeys keys{
      .market_type =
          {
              {kGkeSpot, {"true"}, {}},
              {kGkePreemptible, {"true"}, {}},
              {kGkeProvisioning, {"spot", "preemptible"}, {"standard"}},
              {kEksCapacity, {"SPOT"}, {"ON_DEMAND", "CAPACITY_BLOCK"}},
              {kKarpenterCapacity, {"spot"}, {"on-demand", "reserved"}},
              // A reservation that its owner has lent out, and can take back.
              {kKarpenterLent, {"true"}, {}, true},
              {kEksLent, {"true"}, {}, true},
              {kAksScaleSetPriority, {"spot"}, {"regular"}},
              {kAksPriority, {"spot"}, {"regular"}},
              {"node-role.kubernetes.io/spot-worker", {"true"}, {}},
              {kOciPreemptible, {"true"}, {}},
              {"machine.openshift.io/interruptible-instance", {"*"}, {}},
              {"spotinst.io/node-lifecycle", {"spot"}, {"od"}},
              {"scheduling.cast.ai/spot", {"true"}, {}},
              {"nebius.com/preemptible", {"true"}, {"false"}},
              {"yandex.cloud/preemptible", {"true"}, {"false"}},
              {"node.alibabacloud.com/spot-strategy", {"SpotAsPriceGo", "SpotWithPriceLimit"}, {"NoSpot"}},
              {"doks.digitalocean.com/capacity-type", {"spot"}, {}},
              {kLifecycle, {"spot"}, {"on-demand", "normal"}},
              {kEksctlLifecycle, {"spot"}, {"on-demand", "normal"}},
              {"kubernetes.io/lifecycle", {"spot", "preemptible"}, {"on-demand", "normal"}},
              {"lifecycle", {"spot", "Ec2Spot"}, {"on-demand", "OnDemand"}},
          },
      .on_demand_by_default = {"cloud.google.com/gke-nodepool", "kubernetes.azure.com/cluster"},
      .zone = {"topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"},
      .region = {"topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region"},
      .instance_type = {"node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"},
      .gpu_product = {"nvidia.com/gpu.product", "cloud.google.com/gke-accelerator",
                      "karpenter.k8s.aws/instance-gpu-name", "eks.amazonaws.com/instance-gpu-name",
                      "karpenter.azure.com/sku-gpu-name", "amd.com/gpu.product-name",
                      "cloud.google.com/gke-tpu-accelerator", "beta.amd.com/gpu.product-name",
                      "gpu.intel.com/product", "gpu.nvidia.com/model", "gpu.nvidia.com/class",
                      "nebius.com/gpu-name", "aliyun.accelerator/nvidia_name"},
      .gpu_hint = {"k8s.amazonaws.com/accelerator", "doks.digitalocean.com/gpu-model",
                   "ray.io/accelerator-type", "accelerator"},
      .gpu_memory = {"nvidia.com/gpu.memory", "karpenter.k8s.aws/instance-gpu-memory",
                     "eks.amazonaws.com/instance-gpu-memory", "amd.com/gpu.vram", "beta.amd.com/gpu.vram",
                     "aliyun.accelerator/nvidia_mem"},
      .gpu_slice = {kGkePartition, "nvidia.com/mig.config"},
      .gpu_sharers = {"nvidia.com/gpu.replicas", "cloud.google.com/gke-max-shared-clients-per-gpu"},
      .gpu_domain = {"nvidia.com/gpu.clique"},
  };
  return keys;
}

const std::vector<Provider>& providers() {
  static const std::vector<Provider> all = make_providers();
  return all;
}

}  // namespace rayberth
