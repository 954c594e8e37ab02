#include "advisor/ray_resources.h"

#include <cmath>

namespace rayberth {
namespace {

// Outranks every option of `ray start`.
constexpr std::string_view kOverrideVariable = "RAY_OVERRIDE_RESOURCES";

double whole(Milli amount) {
  return static_cast<double>(whole_units(amount));
}

void add_amount(const ResourceList& list, std::string_view key, const char* name, RayResources& resources) {
  if (const Milli amount = amount_of(list, key); amount > 0) resources.emplace(name, whole(amount));
}

RayResources declared_by(const RayGroup& group) {
  RayResources resources;
  for (const auto& [key, amount] : group.resources) resources[resource_meant_by(key)] = whole(amount);
  resources.merge(meant_by_options(group.start_params));
  resources.erase("object_store_memory");
  return resources;
}

RayResources given_by_command(const OwnStart& start) {
  StringMap options;
  for (const auto& [name, option] : start.options) options.emplace(name, option.value);
  return meant_by_options(options);
}

RayResources overrides_of(const RayGroup& group) {
  const EnvVar* variable = group.pod.containers[0].variable(kOverrideVariable);
  return variable == nullptr ? RayResources() : meant_resources(variable->value);
}

// What KubeRay's generated command says.
RayResources generated_for(const RayGroup& group, RayResources resources) {
  add_amount(group.limits, "cpu", "CPU", resources);
  add_amount(group.requests, "cpu", "CPU", resources);
  add_amount(group.limits, "memory", "memory", resources);
  for (const auto& limit : group.limits) {
    if (is_gpu_name(limit.first)) add_amount(group.limits, limit.first, "GPU", resources);
  }
  return resources;
}

// Each source in falling precedence; merge and emplace keep what is there.
void find_advertised(const RayGroup& group, Offer& offer) {
  RayResources& resources = offer.advertised;
  const std::optional<OwnStart>& own = offer.own_start;
  resources = overrides_of(group);
  if (own) resources.merge(given_by_command(*own));
  for (const auto& entry : generated_for(group, offer.declared)) {
    if (!own || !own->decides(option_for(entry.first))) resources.insert(entry);
  }
  // The rest Ray detects: the whole CPUs of the container's limit, and the devices that it can see.
  const Milli cpu = amount_of(group.limits, "cpu");
  if (cpu > 0) resources.emplace("CPU", std::floor(static_cast<double>(cpu) / 1000));
  RayResources seen;
  for (const Device& device : offer.devices) {
    if (device.is_exact) seen[device.resource] += static_cast<double>(device.count);
  }
  resources.merge(seen);
  Strings open = {"CPU", "memory"};
  for (const Device& device : offer.devices)
    open.push_back(device.resource.empty() ? "GPU" : device.resource);
  if (other_gpu_access(group) == GpuAccess::kShare) open.emplace_back("GPU");
  for (std::string& name : open) {
    if (!resources.contains(name) && !has(offer.detected, name)) offer.detected.push_back(std::move(name));
  }
}

RayResources expected_by_autoscaler(const RayGroup& group) {
  RayResources resources;
  for (const auto& [name, amount] : group.resources) resources[name] = whole(amount);
  for (const auto& entry : meant_by_options(group.start_params)) {
    if (group.resources.empty() || option_for(entry.first) != "resources") resources.insert(entry);
  }
  for (const ResourceList* list : {&group.limits, &group.requests}) {
    for (const auto& [key, name] : {std::pair{"cpu", "CPU"}, {"memory", "memory"}}) {
      if (list->contains(key)) resources.emplace(name, whole(amount_of(*list, key)));
    }
    add_amount(*list, "google.com/tpu", "TPU", resources);
    for (const auto& entry : *list) {
      if (entry.first.ends_with("gpu")) add_amount(*list, entry.first, "GPU", resources);
    }
  }
  return resources;
}

// The options that change when `amounts` are laid over `present`, with values that have no quotes.
StringMap options_for(RayResources amounts, RayResources present) {
  StringMap options;
  for (const auto& [name, amount] : amounts)
    options[std::string(option_for(name))] = fmt::format("{:.0f}", amount);
  amounts.merge(present);
  if (options.contains("resources")) options["resources"] = custom_resources_json(amounts);
  return options;
}

// KubeRay rejects a group that has both `resources` and resources in its start parameters.
void declare_in_spec(const RayGroup& group, const RayResources& amounts, Fix& fix) {
  if (group.resources.empty()) {
    for (const auto& [option, value] : options_for(amounts, meant_by_options(group.start_params)))
      fix.edits.push_back(Edit::set(group.path / "rayStartParams" / option, shell_quoted(value)));
    return;
  }
  for (const auto& entry : group.resources) {
    const std::string name = resource_meant_by(entry.first);
    if (name != entry.first && amounts.contains(name))
      fix.edits.push_back(Edit::remove(group.path / "resources" / entry.first));
  }
  for (const auto& [name, amount] : amounts)
    fix.edits.push_back(Edit::set(group.path / "resources" / name, fmt::format("{:.0f}", amount)));
}

void declare_in_variable(const RayGroup& group, const RayResources& amounts, Fix& fix) {
  Json::Object map;
  bool changes = false;
  for (const auto& [name, amount] : overrides_of(group)) {
    const double wanted = amounts.contains(name) ? amounts.at(name) : amount;
    changes |= wanted != amount;
    map.push_back({name, std::llround(wanted)});
  }
  if (!changes) return;
  const Container& container = group.pod.containers[0];
  const auto index = static_cast<size_t>(container.variable(kOverrideVariable) - container.env.data());
  fix.edits.push_back(Edit::set(group.container_path() / "env" / index / "value", to_json(map)));
}

}  // namespace

double amount_in(const RayResources& resources, std::string_view name) {
  const auto found = resources.find(name);
  return found == resources.end() ? 0 : found->second;
}

std::string resource_meant_by(const std::string& key) {
  if (lower(key) == "cpu") return "CPU";
  if (lower(key) == "memory") return "memory";
  return is_gpu_name(key) ? "GPU" : key;
}

Offer read_offer(const RayManifest& manifest, const RayGroup& group, const Neighbours& neighbours) {
  Offer offer;
  offer.own_start = find_own_start(group.pod.containers[0]);
  offer.devices = find_devices(manifest, group, neighbours);
  offer.faults = find_start_faults(group, offer.own_start, manifest.autoscaling);
  offer.declared = declared_by(group);
  offer.expected = expected_by_autoscaler(group);
  if (offer.expected.contains("TPU")) offer.tpu = find_tpu_slice(group);
  find_advertised(group, offer);
  return offer;
}

Fix declare(const RayManifest& manifest, const RayGroup& group, const Offer& offer,
            const RayResources& amounts) {
  const std::optional<OwnStart>& own = offer.own_start;
  RayResources in_spec;
  RayResources in_command;
  for (const auto& [name, amount] : amounts) {
    const bool is_commands = own && own->decides(option_for(name));
    if (is_commands && (!offer.advertised.contains(name) || offer.advertised.at(name) != amount))
      in_command[name] = amount;
    const bool is_there =
        offer.declared.contains(name) && offer.expected.contains(name) && offer.declared.at(name) == amount;
    if (!is_there && (!is_commands || manifest.autoscaling || offer.declared.contains(name)))
      in_spec[name] = amount;
  }
  Fix fix;
  declare_in_spec(group, in_spec, fix);
  if (own) {
    for (const auto& [option, value] : options_for(in_command, given_by_command(*own)))
      fix.edits.push_back(Edit::set_option(group, option, value));
  }
  declare_in_variable(group, amounts, fix);
  return fix;
}

}  // namespace rayberth
