// Rules about specs that KubeRay rejects. It then creates no pod, and says why only in an Event.

#include "advisor/rule.h"

namespace rayberth {
namespace {

constexpr const char* kRejected = "KubeRay rejects the cluster and creates no pod";
constexpr std::string_view kVersionVariable = "RAY_enable_autoscaler_v2";

const EnvVar* version_variable(const RayManifest& manifest) {
  const RayGroup& head = manifest.groups[0];
  return head.is_head ? head.pod.containers[0].variable(kVersionVariable) : nullptr;
}

bool is_on(const EnvVar* variable) {
  return variable != nullptr && (variable->value == "1" || variable->value == "true");
}

void check_autoscaler_version(const Inspection& head) {
  const EnvVar* variable = version_variable(head.manifest);
  const bool has_option = !(*head.manifest.spec)["autoscalerOptions"]["version"].is_null();
  if (variable == nullptr || !(head.manifest.autoscaling ? has_option : is_on(variable))) return;
  const auto index = static_cast<size_t>(variable - head.group.pod.containers[0].env.data());
  head.report(head.group.container()["env"].at(index),
              fmt::format("{} is set, {}", kVersionVariable,
                          head.manifest.autoscaling ? "and so is autoscalerOptions.version"
                                                    : "but enableInTreeAutoscaling is off"),
              kRejected, fix_by(Edit::remove(head.group.container_path() / "env" / index)));
}

void check_worker_fields(const Inspection& inspection, bool is_v2) {
  const RayManifest& manifest = inspection.manifest;
  const RayGroup& group = inspection.group;
  const Json& json = *group.json;
  const int64_t least = json["minReplicas"].integer();
  if (least > json["maxReplicas"].integer(kUnboundedReplicas)) {
    inspection.report(json["minReplicas"], "minReplicas is above maxReplicas", kRejected,
                      fix_by(Edit::set(group.path / "maxReplicas", least)));
  }
  if (manifest.worker_group(group.name) != &group) {
    inspection.report(json["groupName"], "an earlier group has the same name",
                      "KubeRay and Ray's autoscaler take the two groups' pods for each other's",
                      fix_by(Edit::set(group.path / "groupName",
                                       fmt::format("{}-{}", group.name, &group - manifest.groups.data()))));
  }
  if (manifest.autoscaling && json["suspend"].boolean()) {
    Fix fix = fix_by(Edit::remove(group.path / "suspend"));
    for (const char* count : {"replicas", "minReplicas", "maxReplicas"})
      fix.edits.push_back(Edit::set(group.path / count, 0));
    inspection.report(json["suspend"], "the group is suspended while autoscaling is on", kRejected,
                      std::move(fix));
  }
  if (!json["idleTimeoutSeconds"].is_null() && !is_v2 && !is_on(version_variable(manifest))) {
    inspection.report(json["idleTimeoutSeconds"],
                      "a group's idleTimeoutSeconds needs autoscalerOptions.version v2", kRejected,
                      fix_by(Edit::set(manifest.spec_path / "autoscalerOptions" / "version", "v2")),
                      fix_by(Edit::remove(group.path / "idleTimeoutSeconds")));
  }
}

}  // namespace

void check_resources_twice(const Inspection& inspection) {
  const RayGroup& group = inspection.group;
  if (group.resources.empty()) return;
  Strings twice;
  Fix fix;
  for (const char* option : {"num-cpus", "num-gpus", "memory", "resources"}) {
    if (value_of(group.start_params, option).empty()) continue;
    twice.emplace_back(option);
    fix.edits.push_back(Edit::remove(group.path / "rayStartParams" / option));
  }
  if (twice.empty()) return;
  RayResources moved = meant_by_options(group.start_params);
  for (const auto& entry : group.resources) moved.erase(resource_meant_by(entry.first));
  for (const auto& [name, amount] : moved)
    fix.edits.push_back(Edit::set(group.path / "resources" / name, fmt::format("{:.0f}", amount)));
  inspection.report(
      (*group.json)["rayStartParams"][twice[0]],
      fmt::format("the group has both `resources` and {} in rayStartParams", join(twice, " and ")), kRejected,
      std::move(fix));
}

void check_label_twice(const Inspection& inspection) {
  const RayGroup& group = inspection.group;
  for (const auto& [key, value] : (*group.json)["labels"].members()) {
    if (!group.label_refs.contains(key) || inspection.is_full()) continue;
    inspection.report(value, fmt::format("{} is in both `labels` and `labelRefs`", quote(key)), kRejected,
                      fix_by(Edit::remove(group.path / "labels" / key)));
  }
}

void check_invalid_spec(const Inspection& inspection) {
  const RayGroup& group = inspection.group;
  const bool is_v2 = (*inspection.manifest.spec)["autoscalerOptions"]["version"].str() == "v2";
  if (group.is_head) {
    check_autoscaler_version(inspection);
  } else {
    check_worker_fields(inspection, is_v2);
  }
  const Json& restart = (*group.json)["template"]["spec"]["restartPolicy"];
  if (inspection.manifest.autoscaling && is_v2 && !restart.str().empty() && restart.str() != "Never") {
    inspection.report(restart, "autoscaler v2 needs restartPolicy Never", kRejected,
                      fix_by(Edit::set(group.path / "template" / "spec" / "restartPolicy", "Never")));
  }
  for (const auto& [name, amount] : (*group.json)["resources"].members()) {
    if (!amount.is_number() || inspection.is_full()) continue;
    inspection.report(
        amount, fmt::format("the amount of {} in `resources` is a number, and not a string", quote(name)),
        "The API server refuses the manifest",
        fix_by(Edit::set(group.path / "resources" / name, amount.scalar())));
  }
}

}  // namespace rayberth
