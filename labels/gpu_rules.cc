#include "labels/gpu_rules.h"

#include "labels/gpu.h"

namespace rayberth {
namespace {

// Resources by which a pod asks for an amount of a card's memory, and their units in MiB.
constexpr auto kMemoryResources =
    std::to_array<std::pair<std::string_view, int64_t>>({{"nvidia.com/gpumem", 1},
                                                         {"volcano.sh/vgpu-memory", 1},
                                                         {"tencent.com/vcuda-memory", 256},
                                                         {"aliyun.com/gpu-mem", 1024}});

int64_t share_in(std::string_view resource, Milli amount) {
  constexpr std::string_view kMig = "nvidia.com/mig-";
  if (amount == 0) return 0;
  if (resource.starts_with(kMig)) return slice_memory_mib(resource.substr(kMig.size()));
  for (const auto& [name, unit] : kMemoryResources) {
    if (name == resource) return whole_units(amount) * unit;
  }
  return 0;
}

}  // namespace

NodeRules resolve_gpu_rules(NodeRules rules, const ResourceList& requests) {
  for (size_t i = rules.gpu_models.size(); i-- > 0;) {
    std::string name = standard_gpu_name(rules.gpu_models[i]);
    if (!name.empty() && !has(rules.gpu_models, name)) rules.gpu_models.push_back(std::move(name));
  }
  if (rules.gpu_memory_mib == 0) return rules;
  for (const auto& [resource, amount] : requests) {
    const int64_t share = share_in(resource, amount);
    if (share == 0 || (rules.gpu_share_mib > 0 && share >= rules.gpu_share_mib)) continue;
    rules.gpu_share_mib = share;
    rules.gpu_share_resource = resource;
  }
  return rules;
}

int64_t gpu_memory_for(const NodeRules& rules, const NodeFacts& facts) {
  if (rules.gpu_share_mib == 0) return facts.gpu_memory_mib;
  const int64_t share =
      facts.gpu_card_mib > 0 ? std::min(rules.gpu_share_mib, facts.gpu_card_mib) : rules.gpu_share_mib;
  for (const auto& [resource, sharers] : facts.slice_sharers) {
    if (rules.gpu_share_resource == resource || rules.gpu_share_resource == resource + ".shared")
      return share / sharers;
  }
  return share;
}

}  // namespace rayberth
