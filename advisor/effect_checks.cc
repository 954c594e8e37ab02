// The rules about valid `rayberth.io/` annotations that do nothing where they stand.

#include "advisor/group_labels.h"
#include "advisor/rule.h"
#include "labels/drain_handler.h"
#include "placement/plan/spread.h"

namespace rayberth {
namespace {

// A key that is no annotation of ours is the user's own affair.
void check_labels(const Inspection& inspection, const Json& metadata, const Path& path) {
  for (const auto& [key, value] : metadata["labels"].members()) {
    if (inspection.is_full()) return;
    if (!key.starts_with(kUserPrefix) || !metadata["annotations"][key].is_null()) continue;
    if (!parse_directives({{key, value.str()}}) && !check_cluster_annotation(key, value.str())) continue;
    inspection.report(
        value, fmt::format("{} is a label", key), "rayberth reads it only as an annotation",
        Fix{{Edit::remove(path / "labels" / key), Edit::set(path / "annotations" / key, value)}});
  }
}

void check_submitter(const Inspection& inspection) {
  const Json& annotations = submitter_annotations(inspection.manifest);
  for (const auto& [key, value] : annotations.members()) {
    if (inspection.is_full()) return;
    if (!key.starts_with(kUserPrefix) || key == kInjectKey || !parse_directives({{key, value.str()}}))
      continue;
    inspection.report(
        value, fmt::format("{} is on the submitterPodTemplate", key),
        "The submitter is no Ray node, so rayberth leaves it alone",
        fix_by(Edit::remove(submitter_annotations_path() / key), "or move it to a group's template"));
  }
}

// What keeps all the group's pods at one value of a node label; empty if nothing does.
std::string confinement_to(const std::string& key, const Inspection& inspection) {
  const LabelSettings& settings = inspection.config.labels;
  if (const std::string value = demanded_value(inspection.group, key, settings); !value.empty())
    return "the template allows only " + quote(value);
  for (const auto& [owner, required] :
       {std::pair{"its", directives_of(inspection.group).group.required_topology},
        {"the cluster's", cluster_rules(inspection).required_topology}}) {
    const bool is_within_region = has(settings.keys.zone, required) && has(settings.keys.region, key);
    if (required == kHostLabel || is_within_region || has(level_of(required, settings.topology_levels), key))
      return fmt::format("{} required-topology is {}", owner, required);
  }
  return "";
}

void check_spread(const Inspection& inspection, const std::string& key) {
  const RayGroup& group = inspection.group;
  const Json& at = group.annotations()[kSpreadKey];
  const Edit remove = Edit::remove(group.annotations_path() / kSpreadKey);
  if (group.is_head) {
    inspection.report(at, "rayberth.io/spread is on the head", "One pod cannot be spread",
                      fix_by(remove, "it belongs on a worker group's template"));
  } else if (const std::string cause = confinement_to(key, inspection); !cause.empty()) {
    inspection.report(at, fmt::format("the group is to be spread over {}, but {}", key, cause),
                      "All its replicas get the same value of that label",
                      fix_by(remove, "or spread over a narrower label"));
  }
}

void check_own_hook(const Inspection& inspection) {
  const RayGroup& group = inspection.group;
  const Json& hook = group.container()["lifecycle"]["preStop"];
  const Result<Strings> command = command_of_handler(hook, group.container());
  if (command) return;
  inspection.report(
      hook,
      fmt::format("the pod's own preStop hook cannot follow a drain, because {}", command.error().message),
      "Ray is not drained when the pod stops",
      fix_by(Edit::set(group.annotations_path() / "rayberth.io/drain-seconds", "0"),
             "or make it an exec hook"));
}

void report_move(const Inspection& inspection, const Json& annotations, const Path& path, const char* owner) {
  if (annotations[kMoveAfterKey].is_null() || !cluster_rules(inspection).required_topology.empty()) return;
  inspection.report(
      annotations[kMoveAfterKey],
      fmt::format("{} has rayberth.io/move-after, and no required-topology holds for it", owner),
      "Only a gang that is bound to one domain is ever moved",
      fix_by(Edit::remove(path / kMoveAfterKey), "or add rayberth.io/required-topology"));
}

}  // namespace

bool requires_domain(const RayGroup& group) {
  return !group.is_head && !directives_of(group).group.required_topology.empty();
}

void check_no_effect(const Inspection& inspection) {
  const RayManifest& manifest = inspection.manifest;
  const RayGroup& group = inspection.group;
  if (inspection.is_first()) {
    const Inspection whole = inspection.of_object();
    const Json& metadata = (*manifest.root)["metadata"];
    check_labels(whole, metadata, {"metadata"});
    check_submitter(whole);
    if (const Json& wish = metadata["annotations"][kRequeueKey];
        !wish.is_null() && is_ray_kind(manifest.kind) && manifest.kind != "RayJob" &&
        manifest.meta.controller.kind != "RayJob")
      whole.report(wish, fmt::format("{} is on a {}", kRequeueKey, manifest.kind),
                   "Only a RayJob is requeued",
                   fix_by(Edit::remove(Path{"metadata", "annotations"} / kRequeueKey)));
    if (std::ranges::none_of(manifest.groups, requires_domain))
      report_move(whole, metadata["annotations"], {"metadata", "annotations"}, "the cluster");
  }
  check_labels(inspection, (*group.json)["template"]["metadata"], group.path / "template" / "metadata");
  const Directives directives = directives_of(group);
  if (!directives.inject) return;
  if (!directives.spread_key.empty()) check_spread(inspection, directives.spread_key);
  if (drain_time(directives, !group.is_head, inspection.config.drain.default_time).count() > 0)
    check_own_hook(inspection);
  if (directives.move_after.count() > 0 && !requires_domain(group))
    report_move(inspection, group.annotations(), group.annotations_path(), "the group");
}

}  // namespace rayberth
