// Rules about the amounts that a group tells Ray.

#include "advisor/nodes_up.h"
#include "advisor/rule.h"

namespace rayberth {
namespace {

// Where the group states a resource itself, rather than through its limits. Null if it does not.
const Json& declaration_of(const Inspection& inspection, std::string_view resource) {
  const std::optional<OwnStart>& own = inspection.offer.own_start;
  if (own && own->decides(option_for(resource))) return inspection.group.container();
  for (const auto& [name, value] : (*inspection.group.json)["resources"].members()) {
    if (resource_meant_by(name) == resource) return value;
  }
  return (*inspection.group.json)["rayStartParams"][option_for(resource)];
}

// The GPUs that the model in a job's entrypoint or a service's configuration is spread over, in vLLM's terms.
double gpus_of_model(const RayManifest& manifest) {
  const Json& spec = (*manifest.root)["spec"];
  const Json& owner = manifest.kind == "RayCronJob" ? spec["jobTemplate"] : spec;
  std::string text = lower(owner["entrypoint"].str() + owner["serveConfigV2"].str());
  std::erase_if(text, [](char c) { return std::string_view("-_=:\"' ").contains(c); });
  double gpus = 1;
  for (const std::string_view option : {"tensorparallelsize", "pipelineparallelsize", "dataparallelsize"}) {
    const size_t at = text.find(option);
    const std::string rest = at == std::string::npos ? "" : text.substr(at + option.size(), 8);
    gpus *= parse_number(rest.substr(0, rest.find_first_not_of("0123456789"))).value_or(1);
  }
  return gpus;
}

// Whether the workers that are up have more of it than the head has, and enough for the job as far as it
// says.
bool is_mostly_on_workers(const Inspection& head, std::string_view resource) {
  std::vector<double> amounts;
  for (const Offer& offer : head.offers) amounts.push_back(amount_in(offer.advertised, resource));
  if (amounts[0] == 0) return false;
  const NodesUp up = count_nodes_up(head.manifest, head.neighbours, amounts);
  double total = 0;
  for (size_t i = 1; i < amounts.size(); ++i) total += amounts[i] * static_cast<double>(up.by_group[i]);
  return total > amounts[0] && (resource != "GPU" || total >= gpus_of_model(head.manifest));
}

// Requests of a device must equal its limit.
Fix set_limit(const RayGroup& group, const std::string& name, double amount) {
  const std::string text = fmt::format("{:.0f}", amount);
  Fix fix = fix_by(Edit::set(group.container_path() / "resources" / "limits" / name, text));
  if (group.requests.contains(name))
    fix.edits.push_back(Edit::set(group.container_path() / "resources" / "requests" / name, text));
  return fix;
}

}  // namespace

void check_head_runs_tasks(const Inspection& inspection) {
  const Offer& offer = inspection.offer;
  if (!inspection.group.is_head) return;
  RayResources zeroed;
  if (is_mostly_on_workers(inspection, "GPU")) zeroed["GPU"] = 0;
  // A task asks for one CPU unless it says otherwise, so an accelerator is of no use without them.
  const auto stays = [&](const std::string& name) {
    return !zeroed.contains(name) &&
           (amount_in(offer.advertised, name) > 0 || !offer.advertised.contains(name));
  };
  const bool keeps_accelerators = (amount_in(offer.advertised, "GPU") > 0 && stays("GPU")) ||
                                  std::ranges::any_of(offer.devices, [&](const Device& device) {
                                    return !device.resource.empty() && stays(device.resource);
                                  });
  if (!keeps_accelerators && is_mostly_on_workers(inspection, "CPU")) zeroed["CPU"] = 0;
  if (zeroed.empty()) return;
  Strings offered;
  for (const auto& entry : zeroed)
    offered.push_back(fmt::format("{} {}", offer.advertised.at(entry.first), entry.first));
  Fix fix = inspection.declare(zeroed);
  fix.remark = R"(if tasks need the head too, give them scheduling_strategy="SPREAD" instead)";
  const bool has_custom = std::ranges::any_of(
      offer.declared, [](const auto& entry) { return option_for(entry.first) == "resources"; });
  if (has_custom && zeroed.contains("CPU"))
    fix.remark += "; a task for its custom resources then needs num_cpus=0";
  inspection.report(
      declaration_of(inspection, zeroed.begin()->first),
      fmt::format("the head advertises {} beside workers that have more", join(offered, " and ")),
      "Ray prefers the caller's node until it is busy, so short tasks all run on the head while workers idle",
      std::move(fix));
}

void check_gpus_undeclared(const Inspection& inspection) {
  const RayGroup& group = inspection.group;
  const Offer& offer = inspection.offer;
  if (offer.advertised.contains("GPU") || has(offer.detected, "GPU") || !offer.devices.empty() ||
      group.start_params.contains("num-gpus") ||
      (offer.own_start && offer.own_start->options.contains("num-gpus")))
    return;
  const std::string sign = sign_of_gpu_nodes(group, inspection.config.labels.keys);
  if (sign.empty() || other_gpu_access(group) == GpuAccess::kBlocked) return;
  Fix with_limit = set_limit(group, "nvidia.com/gpu", 1);
  with_limit.remark = "or the kind and number that a pod needs";
  inspection.report(
      group.container(),
      fmt::format("the group runs on GPU nodes ({}) with no GPU limit and no num-gpus", sign),
      "Ray claims every GPU that it can see on the host, though Kubernetes has given them to other pods",
      inspection.declare({{"GPU", 0}}), std::move(with_limit));
}

void check_gpus_above_limit(const Inspection& inspection) {
  const double gpus = amount_in(inspection.offer.advertised, "GPU");
  double given = 0;
  const GpuAccess access = other_gpu_access(inspection.group);
  bool is_open = access == GpuAccess::kShare || access == GpuAccess::kHost;
  const Device* counted = nullptr;
  for (const Device& device : inspection.offer.devices) {
    if (device.resource != "GPU" && !device.resource.empty()) continue;
    if (!device.is_exact && device.is_claim) return;
    is_open |= !device.is_exact;
    if (!device.is_exact) continue;
    given += static_cast<double>(device.count);
    counted = &device;
  }
  if (gpus <= given || (given == 0 && is_open)) return;
  const Json& at = declaration_of(inspection, "GPU");
  constexpr const char* kConsequence = "Tasks are given GPUs that the pod does not have";
  if (counted != nullptr && counted->is_claim) {
    return inspection.report(at,
                             fmt::format("Ray is told of {} GPU, but the container claims {}", gpus, given),
                             kConsequence, inspection.declare({{"GPU", given}}));
  }
  const std::string problem =
      fmt::format("Ray is told of {} GPU, but the container's limit is {}", gpus, given);
  if (counted == nullptr) {
    return inspection.report(at, problem, kConsequence, set_limit(inspection.group, "nvidia.com/gpu", gpus),
                             inspection.declare({{"GPU", 0}}));
  }
  inspection.report(
      at, problem, kConsequence, inspection.declare({{"GPU", given}}),
      set_limit(inspection.group, counted->name, gpus - given + static_cast<double>(counted->count)));
}

void check_cpus_above_limit(const Inspection& inspection) {
  const double cpus = amount_in(inspection.offer.advertised, "CPU");
  const Milli limit = amount_of(inspection.group.limits, "cpu");
  const auto whole = static_cast<double>(whole_units(limit));
  if (limit == 0 || cpus <= whole) return;
  inspection.report(declaration_of(inspection, "CPU"),
                    fmt::format("Ray is told of {} CPU, but the container's limit is {}", cpus,
                                static_cast<double>(limit) / 1000),
                    "Ray piles tasks on one throttled pod, while other workers idle",
                    inspection.declare({{"CPU", whole}}));
}

void check_resource_name(const Inspection& inspection) {
  const RayGroup& group = inspection.group;
  for (const auto& [name, value] : (*group.json)["resources"].members()) {
    const std::string meant = resource_meant_by(name);
    if (meant == name || inspection.is_full()) continue;
    const Path at = group.path / "resources" / name;
    inspection.report(
        value, fmt::format("resources has {}, which KubeRay reads as {}", quote(name), meant),
        "Ray's autoscaler takes it for a custom resource, and so misjudges what this group can run",
        fix_by(group.resources.contains(meant) ? Edit::remove(at) : Edit::rename(at, meant)));
  }
}

}  // namespace rayberth
