#include "placement/plan/affinity.h"

#include <ranges>

#include "labels/gpu.h"
#include "labels/location.h"

namespace rayberth {
namespace {

void require(CompiledRules& compiled, const std::string& key, Strings values,
             Requirement::Operator op = Requirement::Operator::kIn) {
  compiled.conditions.push_back({Term{Requirement{key, op, std::move(values)}}});
}

// Each of these says whether the conditions it added express the whole rule.

bool compile_market_type(const Strings& types, const Provider& provider, CompiledRules& compiled) {
  if (has(types, kSpot)) compiled.tolerated = provider.spot_taint;
  if (provider.spot.empty() || types.size() > 1) return false;
  compiled.conditions.push_back(types[0] == kSpot ? provider.spot : provider.on_demand);
  return true;
}

// Where the administrator has added keys, the standard one may say something else.
bool compile_place(const Strings& values, const Strings& keys, const Strings& built_in,
                   CompiledRules& compiled) {
  if (keys != built_in) return false;
  require(compiled, keys.front(), values);
  return true;
}

// GKE names products, so model and memory together select from its catalogue.
void compile_gke_gpus(const NodeRules& rules, const Provider& provider, CompiledRules& compiled, bool& model,
                      bool& memory) {
  Strings products;
  Strings unmatched = rules.gpu_models;
  model = true;
  for (const auto& [product, gib] : gke_accelerators()) {
    const std::string family = gpu_family(product);
    bool wanted = rules.gpu_models.empty();
    for (const std::string& name : rules.gpu_models) {
      const bool exact = name == family || name == upper(product);
      // Another labeller's product name can only be narrowed to its family.
      const bool foreign =
          gpu_family(name) == family && name != family &&
          !has(gke_accelerators() | std::views::transform(&GkeAccelerator::product), lower(name));
      if (!exact && !foreign) continue;
      wanted = true;
      model = model && exact;
      std::erase(unmatched, name);
    }
    if (wanted && gib * 1024 >= rules.gpu_memory_mib) products.emplace_back(product);
  }
  // A model that the catalogue lacks may well exist, and affinity must not rule it out.
  memory = unmatched.empty() && !products.empty();
  model = model && memory;
  if (memory) require(compiled, provider.gpu_key, std::move(products));
}

bool compile_gpu_families(const Strings& models, const Provider& provider, CompiledRules& compiled) {
  Strings families;
  bool exact = true;
  for (const std::string& model : models) {
    const std::string family = gpu_family(model);
    if (family.empty() || family.contains('-')) return false;  // Its spelling in this label is not known.
    exact = exact && family == model;
    const std::string spelt = provider.gpu_names == Provider::GpuNames::kLowerFamily ? lower(family) : family;
    if (!has(families, spelt)) families.push_back(spelt);
  }
  require(compiled, provider.gpu_key, std::move(families));
  return exact;
}

bool compile_gpu_memory(int64_t wanted_mib, const Provider& provider, CompiledRules& compiled) {
  if (provider.gpu_memory_key.empty()) return false;
  const auto reported = std::views::iota(int64_t{0}, wanted_mib + 1);
  const int64_t least = *std::ranges::lower_bound(reported, wanted_mib, {}, nominal_memory_mib);
  require(compiled, provider.gpu_memory_key, {std::to_string(least - 1)}, Requirement::Operator::kGt);
  return true;
}

}  // namespace

CompiledRules compile_rules(const Directives& directives, const LabelSettings& settings) {
  const NodeRules& rules = directives.node;
  const Provider& provider = *settings.provider;
  CompiledRules compiled;
  const auto leave_unless = [&](bool expressed, const char* name) {
    if (!expressed) compiled.left_to_extender.push_back(fmt::format("{}{}", kUserPrefix, name));
  };
  leave_unless(rules.market_types.empty() || compile_market_type(rules.market_types, provider, compiled),
               "market-type");
  leave_unless(
      rules.zones.empty() || compile_place(rules.zones, settings.keys.zone, built_in_keys().zone, compiled),
      "zone");
  leave_unless(rules.regions.empty() ||
                   compile_place(rules.regions, settings.keys.region, built_in_keys().region, compiled),
               "region");

  bool model = false;
  bool memory = false;
  if (provider.gpu_names != Provider::GpuNames::kGkeProduct) {
    model = !rules.gpu_models.empty() && !provider.gpu_key.empty() &&
            compile_gpu_families(rules.gpu_models, provider, compiled);
    memory = rules.gpu_memory_mib > 0 && compile_gpu_memory(rules.gpu_memory_mib, provider, compiled);
  } else if (!rules.gpu_models.empty() || rules.gpu_memory_mib > 0) {
    compile_gke_gpus(rules, provider, compiled, model, memory);
  }
  leave_unless(rules.gpu_models.empty() || model, "gpu-model");
  leave_unless(rules.gpu_memory_mib == 0 || memory, "gpu-memory");

  const GroupRules& group = directives.group;
  leave_unless(group.required_topology.empty(), "required-topology");
  leave_unless(group.preferred_topology.empty(), "preferred-topology");
  leave_unless(group.replica_topology.empty(), "replica-topology");
  leave_unless(group.size == 0, "gang-size");
  leave_unless(group != GroupRules{.gang = true}, "gang");
  return compiled;
}

}  // namespace rayberth
