// Rules about whether groups grow.

#include <set>

#include "advisor/rule.h"

namespace rayberth {
namespace {

constexpr const char* kNothingScales = "The autoscaler crashes as it reads the cluster, so no group scales";

bool has_unknown_tpu(const Offer& offer) {
  return offer.tpu && offer.tpu->autoscaler_type.empty();
}

bool lacks_worker_groups(const RayManifest& manifest) {
  return (*manifest.spec)["workerGroupSpecs"].is_null();
}

bool is_mig(const Device& device) {
  return !device.is_claim && device.name.starts_with("nvidia.com/mig-");
}

// A device that we do not know is taken for the group's accelerator only if it has no other.
bool is_counted(const Device& device, const Offer& offer) {
  if (!device.resource.empty())
    return offer.expected.contains(device.resource) || offer.declared.contains(device.resource);
  return std::ranges::any_of(offer.devices, [](const Device& other) { return !other.resource.empty(); }) ||
         std::ranges::any_of(offer.expected, [](const auto& entry) {
           return entry.first != "CPU" && entry.first != "memory";
         });
}

// One finding for each of Ray's resources, under the rule for the first device that gives it.
void report_uncounted(const Inspection& inspection, bool mig) {
  const RayGroup& group = inspection.group;
  const Offer& offer = inspection.offer;
  if (!inspection.manifest.autoscaling || group.size.max_replicas <= group.size.min_replicas) return;
  std::set<std::string> seen;
  for (const Device& device : offer.devices) {
    if (!seen.insert(device.resource).second || is_mig(device) != mig || is_counted(device, offer)) continue;
    const std::string name =
        device.resource.empty() ? device.name.substr(device.name.rfind('/') + 1) : device.resource;
    const bool is_known = offer.advertised.contains(name);
    if (is_known && offer.advertised.at(name) == 0) continue;
    Fix fix = inspection.declare(
        {{name, is_known ? offer.advertised.at(name) : static_cast<double>(device.count)}});
    if (!is_known)
      fix.remark = device.resource.empty() ? "or the name that tasks ask for" : "or as many as a pod gets";
    inspection.report(*device.at,
                      fmt::format("Ray's autoscaler counts {} for the {} {}",
                                  device.resource.empty() ? "nothing" : "no " + name,
                                  device.is_claim ? "claim" : "limit", quote(device.name)),
                      fmt::format("A task that needs {} never makes this group grow",
                                  device.resource.empty() ? "it" : name),
                      std::move(fix));
  }
}

// What tasks can ask a node of the group for, other than memory.
Strings resources_of(const Offer& offer) {
  Strings names;
  for (const auto& [name, amount] : offer.advertised) {
    if (amount > 0) names.push_back(name);
  }
  if (has(offer.detected, "CPU")) names.emplace_back("CPU");
  for (const Device& device : offer.devices) {
    if (has(offer.detected, device.resource)) names.push_back(device.resource);
  }
  std::erase(names, "memory");
  return names;
}

bool is_suspended(const RayGroup& group) {
  return (*group.json)["suspend"].boolean();
}

}  // namespace

std::string autoscaler_failure(const RayManifest& manifest, const std::vector<Offer>& offers) {
  if (lacks_worker_groups(manifest)) return "there is no workerGroupSpecs";
  for (size_t i = 0; i < offers.size(); ++i) {
    const std::string& name = manifest.groups[i].name;
    const auto fault = std::ranges::find(offers[i].faults, true, &StartFault::stops_autoscaler);
    if (fault != offers[i].faults.end())
      return fmt::format("it cannot read {} in the rayStartParams of {}", fault->key, name);
    if (!offers[i].expected.contains("CPU")) return name + " has no CPU amount";
    if (has_unknown_tpu(offers[i])) return "it does not know the TPU of " + name;
  }
  return "";
}

void check_autoscaler_no_cpu(const Inspection& inspection) {
  const RayGroup& group = inspection.group;
  const Offer& offer = inspection.offer;
  // A value that it cannot read is another rule's.
  if (!inspection.manifest.autoscaling || offer.expected.contains("CPU") ||
      !(*group.json)["rayStartParams"]["num-cpus"].is_null())
    return;
  const bool is_known = offer.advertised.contains("CPU");
  Fix fix = inspection.declare(
      {{"CPU", is_known ? offer.advertised.at("CPU") : std::max(1.0, amount_in(offer.advertised, "GPU"))}});
  if (!is_known) fix.remark = "or as many CPUs as a pod should offer";
  inspection.report(group.container(),
                    "the group has no CPU limit or request, no num-cpus and no CPU in `resources`",
                    kNothingScales, std::move(fix));
}

void check_autoscaler_fails(const Inspection& inspection) {
  const RayManifest& manifest = inspection.manifest;
  if (!manifest.autoscaling) return;
  const Edit turn_off = Edit::set(manifest.spec_path / "enableInTreeAutoscaling", false);
  if (lacks_worker_groups(manifest)) {
    inspection.report((*manifest.spec)["enableInTreeAutoscaling"],
                      "autoscaling is on, with no workerGroupSpecs",
                      "The autoscaler in the head's pod crashes as it reads the cluster",
                      fix_by(turn_off, "or add a worker group"));
  }
  if (!has_unknown_tpu(inspection.offer)) return;
  inspection.report(
      (*inspection.group.json)["template"]["spec"]["nodeSelector"],
      fmt::format("this version of Ray's autoscaler does not know the TPU {} with the topology {}",
                  quote(inspection.offer.tpu->accelerator), quote(inspection.offer.tpu->topology)),
      kNothingScales, fix_by(turn_off, "or use a Ray that knows it"));
}

void check_mig_not_counted(const Inspection& inspection) {
  report_uncounted(inspection, true);
}

void check_accelerator_not_counted(const Inspection& inspection) {
  report_uncounted(inspection, false);
}

void check_never_scales(const Inspection& inspection) {
  const RayManifest& manifest = inspection.manifest;
  if (!inspection.is_first()) return;
  std::set<std::string> supplied;
  for (size_t i = 0; i < manifest.groups.size(); ++i) {
    const GroupSize& size = manifest.groups[i].size;
    // A group is suspended on purpose.
    if ((manifest.autoscaling ? size.max_replicas : size.replicas) > 0 || is_suspended(manifest.groups[i])) {
      std::ranges::move(resources_of(inspection.offers[i]), std::inserter(supplied, supplied.end()));
      supplied.insert(inspection.offers[i].detected.begin(), inspection.offers[i].detected.end());
    }
  }
  bool has_cause = false;
  for (size_t i = 0; i < manifest.groups.size(); ++i) {
    const RayGroup& group = manifest.groups[i];
    Strings missing = resources_of(inspection.offers[i]);
    std::erase_if(missing, [&](const std::string& name) { return supplied.contains(name); });
    if (missing.empty() || group.size.max_replicas == 0) continue;
    has_cause = true;
    inspection.of_group(i).report(
        (*group.json)["replicas"], "the group has no replicas, and no autoscaler to add any",
        fmt::format("No other node has {}, so a task that needs it waits for ever", quote(missing[0])),
        fix_by(Edit::set(manifest.spec_path / "enableInTreeAutoscaling", true)),
        fix_by(Edit::set(group.path / "replicas", 1), "or more"));
  }
  if (has_cause || supplied.contains("CPU") || !inspection.group.is_head) return;
  // Workers that offer only an accelerator are for tasks that ask for no CPU.
  for (size_t i = 1; i < manifest.groups.size(); ++i) {
    if (manifest.groups[i].size.max_replicas > 0 && !resources_of(inspection.offers[i]).empty()) return;
  }
  const auto cpus = static_cast<double>(whole_units(amount_of(inspection.group.limits, "cpu")));
  Fix fix = inspection.declare({{"CPU", std::max(cpus, 1.0)}});
  fix.remark = "or add workers";
  inspection.report(*inspection.group.json,
                    "the head offers no CPU, and the cluster can have no worker that does",
                    "A task that needs a CPU waits for ever", std::move(fix));
}

}  // namespace rayberth
