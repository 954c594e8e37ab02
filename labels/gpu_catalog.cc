#include "labels/gpu_catalog.h"

#include <fnmatch.h>

#include <array>

#include "text/text.h"

namespace rayberth {
namespace {

// clang-format off
constexpr auto kCards = std::to_array<Card>({
    // NVIDIA's for data centres. A board with several GPUs counts as one of them.
    {"K80", 12}, {"M40", 0}, {"M60", 8}, {"P4", 8}, {"P40", 24}, {"P100", 0}, {"V100", 0}, {"V100S", 32},
    {"T4", 16}, {"T4G", 16}, {"A2", 16}, {"A10", 24}, {"A10G", 24}, {"A16", 16}, {"A30", 24}, {"A40", 48},
    {"A100", 0}, {"A800", 0}, {"L2", 24}, {"L4", 24}, {"L20", 48}, {"L40", 48}, {"L40S", 48},
    {"H100", 80, "", "SXM"}, {"H100", 80, "", "PCIE"}, {"H100", 94, "", "NVL"}, {"H100", 0},
    {"H800", 94, "", "NVL"}, {"H800", 80}, {"H20", 96}, {"H20-3E", 141, "H20"}, {"H200", 141}, {"GH200", 0},
    {"B200", 180}, {"GB200", 186}, {"B300", 288}, {"GB300", 288},
    // For workstations.
    {"RTX-4000", 8, "RTX"}, {"RTX-5000", 16, "RTX"}, {"RTX-6000", 24, "RTX"}, {"RTX-8000", 48, "RTX"},
    {"A2000", 0, "RTX"}, {"A4000", 16, "RTX"}, {"A4500", 20, "RTX"}, {"A5000", 24, "RTX"},
    {"A5500", 24, "RTX"}, {"A6000", 48, "RTX"},
    {"RTX-2000-ADA", 16, "RTX"}, {"RTX-4000-ADA", 20, "RTX"}, {"RTX-4000-SFF-ADA", 20, "RTX"},
    {"RTX-4500-ADA", 24, "RTX"}, {"RTX-5000-ADA", 32, "RTX"}, {"RTX-5880-ADA", 48, "RTX"},
    {"RTX-6000-ADA", 48, "RTX"},
    {"RTX-PRO-4000", 24, "RTX"}, {"RTX-PRO-4500", 32, "RTX"}, {"RTX-PRO-5000", 0, "RTX"},
    {"RTX-PRO-6000", 96, "RTX"},
    // GeForce.
    {"GTX-1080-TI", 11, "G"}, {"RTX-2080-TI", 11, "G"}, {"RTX-3060", 0, "G"}, {"RTX-3070", 8, "G"},
    {"RTX-3080", 0, "G"}, {"RTX-3080-TI", 12, "G"}, {"RTX-3090", 24, "G"}, {"RTX-3090-TI", 24, "G"},
    {"RTX-4070", 12, "G"}, {"RTX-4070-TI", 12, "G"}, {"RTX-4080", 16, "G"}, {"RTX-4090", 24, "G"},
    {"RTX-4090-D", 24, "G"}, {"RTX-5080", 16, "G"}, {"RTX-5090", 32, "G"},
    // AMD's. Each half of an MI250 is a GPU.
    {"MI50", 0, "AMD-Instinct-MI50"}, {"MI100", 32, "AMD-Instinct-MI100"}, {"MI210", 64, "AMD-Instinct-MI210"},
    {"MI250", 64, "AMD-Instinct-MI250X-MI250"}, {"MI250X", 64, "AMD-Instinct-MI250X"},
    {"MI300A", 128, "AMD-Instinct-MI300A"},
    {"MI300X", 192, "AMD-Instinct-MI300X-HF", "HF"}, {"MI300X", 192, "AMD-Instinct-MI300X-OAM"},
    {"MI308X", 192, "AMD-Instinct-MI308X-OAM"}, {"MI325X", 256, "AMD-Instinct-MI325X-OAM"},
    {"MI350X", 288, "AMD-Instinct-MI350X-OAM"}, {"MI355X", 288, "AMD-Instinct-MI355X-OAM"},
    // Intel's and Google's.
    {"MAX-1100", 48, "Intel-GPU-Max-1100"}, {"MAX-1550", 128, "Intel-GPU-Max-1550"},
    {"GAUDI-HL-205", 32, "Intel-GAUDI"},
    {"TPU-V2", 0}, {"TPU-V3", 0}, {"TPU-V4", 0}, {"TPU-V5LITEPOD", 0}, {"TPU-V5P", 0}, {"TPU-V6E", 0},
    {"TPU7X", 0, "TPU-V7X"},
});
// clang-format on

constexpr auto kFamiliesWithForms = std::to_array<std::string_view>(
    {"P100", "V100", "A100", "A800", "H100", "H800", "H200", "RTX-PRO-6000", "MI300X"});

struct OtherSize {
  std::string_view family;
  int64_t named_gib;
  int64_t gib;
};

// A GH200 is named for the memory of its CPU, and sellers count that of the others in several ways.
constexpr auto kOtherSizes = std::to_array<OtherSize>({{"GH200", 120, 96},
                                                       {"GH200", 480, 96},
                                                       {"B200", 192, 180},
                                                       {"GB200", 192, 186},
                                                       {"B300", 268, 288},
                                                       {"B300", 270, 288},
                                                       {"GB300", 278, 288},
                                                       {"GB300", 279, 288}});

constexpr std::string_view kGkeGpu = "cloud.google.com/gke-accelerator";
constexpr std::string_view kGkeTpu = "cloud.google.com/gke-tpu-accelerator";

constexpr auto kGkeLabels = std::to_array<GpuLabel>({
    {kGkeGpu, "nvidia-tesla-k80", "K80"},
    {kGkeGpu, "nvidia-tesla-p4", "P4"},
    {kGkeGpu, "nvidia-tesla-p100", "P100-PCIE-16GB"},
    {kGkeGpu, "nvidia-tesla-v100", "V100-SXM-16GB"},
    {kGkeGpu, "nvidia-tesla-t4", "T4"},
    {kGkeGpu, "nvidia-l4", "L4"},
    {kGkeGpu, "nvidia-tesla-a100", "A100-SXM-40GB"},
    {kGkeGpu, "nvidia-a100-80gb", "A100-SXM-80GB"},
    {kGkeGpu, "nvidia-h100-80gb", "H100-SXM-80GB"},
    {kGkeGpu, "nvidia-h100-mega-80gb", "H100-SXM-80GB"},
    {kGkeGpu, "nvidia-h200-141gb", "H200-SXM"},
    {kGkeGpu, "nvidia-b200", "B200"},
    {kGkeGpu, "nvidia-gb200", "GB200"},
    {kGkeGpu, "nvidia-gb300", "GB300"},
    {kGkeGpu, "nvidia-rtx-pro-6000", "RTX-PRO-6000-SERVER"},
    {kGkeTpu, "tpu-v3-device", "TPU-V3"},
    {kGkeTpu, "tpu-v3-slice", "TPU-V3"},
    {kGkeTpu, "tpu-v4-podslice", "TPU-V4"},
    {kGkeTpu, "tpu-v5-lite-device", "TPU-V5E"},
    {kGkeTpu, "tpu-v5-lite-podslice", "TPU-V5E"},
    {kGkeTpu, "tpu-v5p-slice", "TPU-V5P"},
    {kGkeTpu, "tpu-v6e-slice", "TPU-V6E"},
    {kGkeTpu, "tpu7x", "TPU7X"},
});

constexpr auto kOtherLabels = std::to_array<GpuLabel>({
    {"nvidia.com/gpu.product", "NVIDIA-H200", "H200-SXM"},
    {"nebius.com/gpu-name", "RTX6000", "RTX-PRO-6000-SERVER"},
});

// The first row that matches counts.
// clang-format off
constexpr auto kMachines = std::to_array<GpuMachine>({
    // AWS.
    {"p2.*", "K80"}, {"p3.*", "V100-SXM-16GB"}, {"p3dn.*", "V100-SXM-32GB"},
    {"p4d.*", "A100-SXM-40GB"}, {"p4de.*", "A100-SXM-80GB"},
    {"p5.*", "H100-SXM"}, {"p5e.*", "H200-SXM"}, {"p5en.*", "H200-SXM"},
    {"p6-b200.*", "B200"}, {"p6-b300.*", "B300"}, {"p6e-gb200.*", "GB200"}, {"p6e-gb300*", "GB300"},
    {"g3.*xlarge", "M60"}, {"g3s.xlarge", "M60"}, {"g4dn.*", "T4"}, {"g4ad.*", "V520-8GB"},
    {"g5.*xlarge", "A10G"}, {"g5g.*", "T4G"}, {"g6.*xlarge", "L4"}, {"gr6.*", "L4"}, {"g6e.*", "L40S"},
    {"g6f.large", "L4", 3}, {"g6f.xlarge", "L4", 3}, {"g6f.2xlarge", "L4", 6}, {"g6f.4xlarge", "L4", 12},
    {"gr6f.4xlarge", "L4", 12}, {"g7.*xlarge", "RTX-PRO-4500"}, {"g7e.*", "RTX-PRO-6000-SERVER"},
    {"dl1.*", "GAUDI-HL-205"},
    // Google Cloud. An N1 machine can have any of several GPUs, or none.
    {"a2-highgpu-*", "A100-SXM-40GB"}, {"a2-megagpu-*", "A100-SXM-40GB"}, {"a2-ultragpu-*", "A100-SXM-80GB"},
    {"a3-highgpu-*", "H100-SXM"}, {"a3-megagpu-*", "H100-SXM"}, {"a3-edgegpu-*", "H100-SXM"},
    {"a3-ultragpu-*", "H200-SXM"}, {"a4-highgpu-*", "B200"}, {"a4x-highgpu-*", "GB200"},
    {"a4x-maxgpu-*", "GB300"}, {"g2-standard-*", "L4"}, {"g2-custom-*", "L4"},
    {"g4-standard-6", "RTX-PRO-6000-SERVER", 12}, {"g4-standard-12", "RTX-PRO-6000-SERVER", 24},
    {"g4-standard-24", "RTX-PRO-6000-SERVER", 48}, {"g4-standard-*", "RTX-PRO-6000-SERVER"},
    {"ct3-*", "TPU-V3"}, {"ct3p-*", "TPU-V3"}, {"ct4p-*", "TPU-V4"}, {"ct5l-*", "TPU-V5E"},
    {"ct5lp-*", "TPU-V5E"}, {"ct5p-*", "TPU-V5P"}, {"ct6e-*", "TPU-V6E"}, {"tpu7x-*", "TPU7X"},
    // Azure.
    {"standard_nc*_t4_v3", "T4"},
    {"standard_nc*_a100_v4", "A100-PCIE-80GB"}, {"standard_nd96ams*_a100_v4", "A100-SXM-80GB"},
    {"standard_nd96as*_v4", "A100-SXM-40GB"},
    {"standard_nc*_h100_v5", "H100-NVL"}, {"standard_nd*_h100_v5", "H100-SXM"},
    {"standard_nd*_h200_v5", "H200-SXM"}, {"standard_nd*_gb200_v6", "GB200"},
    {"standard_nd*_gb300_v6", "GB300"}, {"standard_nd*_mi300x_v5", "MI300X"},
    {"standard_nv6ads_a10_v5", "A10", 4}, {"standard_nv12ads_a10_v5", "A10", 8},
    {"standard_nv18ads_a10_v5", "A10", 12}, {"standard_nv*_a10_v5", "A10"},
    {"standard_nc8ads_a10_v4", "A10", 6}, {"standard_nc16ads_a10_v4", "A10", 12},
    {"standard_nc*_a10_v4", "A10"},
    {"standard_nc[23][246][ld]*_rtxpro6000bse_v6", "RTX-PRO-6000-SERVER", 24},
    {"standard_nc[67][24][ld]*_rtxpro6000bse_v6", "RTX-PRO-6000-SERVER", 48},
    {"standard_nc*_rtxpro6000bse_v6", "RTX-PRO-6000-SERVER"},
    {"standard_nv4as_v4", "MI25-16GB", 2}, {"standard_nv8as_v4", "MI25-16GB", 4},
    {"standard_nv16as_v4", "MI25-16GB", 8}, {"standard_nv32as_v4", "MI25-16GB"},
    {"standard_ng8ads_v620_v1", "V620-32GB", 8}, {"standard_ng16ads_v620_v1", "V620-32GB", 16},
    {"standard_ng*_v620_v1", "V620-32GB"},
    {"standard_nv4ads_v710_v5", "V710-24GB", 4}, {"standard_nv8ads_v710_v5", "V710-24GB", 8},
    {"standard_nv12ads_v710_v5", "V710-24GB", 12}, {"standard_nv*_v710_v5", "V710-24GB"},
    {"standard_nc*s_v3", "V100-PCIE-16GB"}, {"standard_nd40rs_v2", "V100-SXM-32GB"},
    {"standard_nc*s_v2", "P100-PCIE-16GB"}, {"standard_nd*s", "P40"}, {"standard_nv*s_v[23]", "M60"},
    {"standard_nc6", "K80"}, {"standard_nc12", "K80"}, {"standard_nc24", "K80"}, {"standard_nc24r", "K80"},
    {"standard_nv6", "M60"}, {"standard_nv12", "M60"}, {"standard_nv24", "M60"},
    // Oracle.
    {"?m.gpu2.*", "P100-SXM-16GB"}, {"?m.gpu3.*", "V100-SXM-16GB"}, {"?m.gpu4.*", "A100-SXM-40GB"},
    {"?m.gpu.b4.*", "A100-SXM-40GB"}, {"?m.gpu.a100.40g.*", "A100-SXM-40GB"},
    {"?m.gpu.a100-v2.*", "A100-SXM-80GB"}, {"?m.gpu.a100.80g.*", "A100-SXM-80GB"},
    {"?m.gpu.gm4.*", "A100-SXM-80GB"}, {"?m.gpu.a10.*", "A10"}, {"?m.gpu.gu1.*", "A10"},
    {"?m.gpu.l40s*", "L40S"}, {"?m.gpu.h100*", "H100-SXM"}, {"?m.gpu.h200*", "H200-SXM"},
    {"?m.gpu.b200*", "B200"}, {"?m.gpu.b300*", "B300"}, {"?m.gpu.gb200*", "GB200"},
    {"?m.gpu.gb300*", "GB300"}, {"?m.gpu.mi300x*", "MI300X"}, {"?m.gpu.mi355x*", "MI355X"},
    {"?m.gpu.rtxpro.*", "RTX-PRO-6000-SERVER"},
    // Alibaba Cloud.
    {"ecs.gn5-*", "P100-PCIE-16GB"}, {"ecs.gn5i-*", "P4"}, {"ecs.gn6i-*", "T4"}, {"ecs.gn6v-*", "V100-SXM-16GB"},
    {"ecs.gn6e-*", "V100-SXM-32GB"}, {"ecs.gn7i-*", "A10"}, {"ecs.gn7-*", "A100-SXM-40GB"},
    {"ecs.gn7e-*", "A100-SXM-80GB"}, {"ecs.gn8is[-.]*", "L20"},
    // DigitalOcean.
    {"gpu-4000adax*", "RTX-4000-ADA"}, {"gpu-6000adax*", "RTX-6000-ADA"}, {"gpu-l40sx*", "L40S"},
    {"gpu-h100x*", "H100-SXM"}, {"gpu-h200x*", "H200-SXM"}, {"gpu-mi300x*", "MI300X"},
    {"gpu-mi325x*", "MI325X"},
    // Nebius.
    {"gpu-l40s-?", "L40S"}, {"gpu-h100-sxm*", "H100-SXM"}, {"gpu-h200-sxm*", "H200-SXM"},
    {"gpu-b200-sxm*", "B200"}, {"gpu-b300-sxm*", "B300"}, {"gpu-gb300*", "GB300"},
    {"gpu-rtx6000*", "RTX-PRO-6000-SERVER"},
    // Scaleway.
    {"l4-?-24g", "L4"}, {"l40s-?-48g", "L40S"}, {"h100-?-80g", "H100-PCIE"}, {"h100-sxm-?-80g", "H100-SXM"},
});
// clang-format on

}  // namespace

const Card* find_card(std::string_view family, std::string_view form) {
  const auto* found = std::ranges::find_if(kCards, [&](const Card& card) {
    return card.family == family && (card.form.empty() || card.form == form);
  });
  return found == kCards.end() ? nullptr : found;
}

bool has_forms(std::string_view family) {
  return has(kFamiliesWithForms, family);
}

int64_t sold_size_mib(std::string_view family, int64_t named_mib) {
  for (const OtherSize& size : kOtherSizes) {
    if (size.named_gib * 1024 == named_mib && size.family == family) return size.gib * 1024;
  }
  return named_mib;
}

std::span<const GpuLabel> gke_gpu_labels() {
  return kGkeLabels;
}

std::span<const GpuLabel> other_gpu_labels() {
  return kOtherLabels;
}

const GpuMachine* find_gpu_machine(std::string_view instance_type) {
  // SageMaker puts this before EC2's names.
  const std::string name = lower(instance_type.substr(instance_type.starts_with("ml.") ? 3 : 0));
  const auto* found = std::ranges::find_if(kMachines, [&](const GpuMachine& machine) {
    const char* glob = machine.instance_type;
    return (glob[0] == name[0] || glob[0] == '?') && fnmatch(glob, name.c_str(), 0) == 0;
  });
  return found == kMachines.end() ? nullptr : found;
}

std::span<const std::string_view> common_gpu_products() {
  static constexpr auto kProducts = std::to_array<std::string_view>({"Tesla-T4",
                                                                     "Tesla-V100-SXM2-16GB",
                                                                     "Tesla-V100-SXM2-32GB",
                                                                     "NVIDIA-A10",
                                                                     "NVIDIA-A10G",
                                                                     "NVIDIA-A30",
                                                                     "NVIDIA-A40",
                                                                     "NVIDIA-A100-SXM4-40GB",
                                                                     "NVIDIA-A100-SXM4-80GB",
                                                                     "NVIDIA-A100-PCIE-40GB",
                                                                     "NVIDIA-A100-80GB-PCIe",
                                                                     "NVIDIA-L4",
                                                                     "NVIDIA-L40",
                                                                     "NVIDIA-L40S",
                                                                     "NVIDIA-H100-80GB-HBM3",
                                                                     "NVIDIA-H100-PCIe",
                                                                     "NVIDIA-H100-NVL",
                                                                     "NVIDIA-H200",
                                                                     "NVIDIA-H200-NVL",
                                                                     "NVIDIA-GH200-480GB",
                                                                     "NVIDIA-B200",
                                                                     "NVIDIA-GB200"});
  return kProducts;
}

}  // namespace rayberth
