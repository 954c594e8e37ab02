#include "webhook/pod_mutation.h"

#include "labels/drain_handler.h"
#include "labels/node_facts.h"
#include "labels/ray_version.h"
#include "webhook/drain.h"
#include "webhook/other_pods.h"
#include "webhook/status_annotations.h"

namespace rayberth {
namespace {

// Adds a variable that reads `annotation`, unless the user has set one of that name.
void ensure_variable(Editor& editor, const Path& env, std::string_view name, std::string_view annotation) {
  const std::string reference = reference_to(annotation);
  const auto is_named = [&](const Json& entry) { return entry["name"].str() == name; };
  const auto is_ours = [&](const Json& entry) {
    return is_named(entry) && entry["valueFrom"]["fieldRef"]["fieldPath"].str() == reference;
  };
  const Json::Array& entries = editor.get(env).items();
  const auto named = std::ranges::count_if(entries, is_named);
  const auto ours = named == 0 ? 0 : std::ranges::count_if(entries, is_ours);
  const auto users = named - ours;
  // Another webhook can add the same name after us.
  const bool doubled = ours > (users > 0 ? 0 : 1);
  if (doubled) {
    Json::Array kept = entries;
    std::erase_if(kept, is_ours);
    editor.set(env, std::move(kept));
  }
  if (users == 0 && (ours == 0 || doubled)) {
    Json variable;
    variable.edit("name") = name;
    Json& field = variable.edit("valueFrom").edit("fieldRef");
    field.edit("apiVersion") = "v1";
    field.edit("fieldPath") = reference;
    editor.append(env, std::move(variable));
  }
}

// KubeRay's own delivery of node labels refuses a pod whose command has changed.
bool may_edit_command(const Container& container, const RayStart& start) {
  return start.editable && container.variable("RAY_NODE_LABELS_JSON") == nullptr;
}

bool should_add_flags(const Container& container, const RayStart& start, const RayPod& pod, bool had_flag,
                      LabelSettings::StartParams mode) {
  // Only our RAY_OVERRIDE_LABELS can correct a flag that the node turns out to contradict.
  if (mode == LabelSettings::StartParams::kNever || pod.old_ray || pod.own_override) return false;
  return mode == LabelSettings::StartParams::kAlways ||
         (start.argument && (had_flag || version_of_image(container.image)));
}

void write_command(Editor& editor, const Path& at, const Container& container, const RayStart& start,
                   const StringMap& labels) {
  const EnvVar* variable = container.variable(kGeneratedCommandVariable);
  const std::string edited = with_labels(variable->value, labels);
  editor.set(at / "env" / static_cast<size_t>(variable - container.env.data()) / "value", edited);
  if (!start.argument) return;
  std::string script = container.args[*start.argument];
  editor.set(at / "args" / *start.argument, script.replace(start.offset, variable->value.size(), edited));
}

// Brings our part of `--labels` up to date with `known`, and returns the annotations that record it.
StringMap merge_start_labels(Editor& editor, const Path& at, const Pod& pod, const Container& container,
                             const RayStart& start, const Location& known, RayPod& described,
                             LabelSettings::StartParams mode) {
  StringMap added = our_start_labels(pod, start);
  StringMap from_group;
  for (const auto& [key, value] : parse_pairs(value_of(pod.meta.annotations, kGroupLabelsStatus))) {
    if (added.contains(key) && added[key] == value) from_group.insert(added.extract(key));
  }
  if (may_edit_command(container, start)) {
    StringMap labels = start.labels;
    std::erase_if(labels, [&](const auto& label) { return added.contains(label.first); });
    added.clear();
    const bool adding = should_add_flags(container, start, described, !labels.empty(), mode);
    for (size_t i = 0; i < kLocationFields.size(); ++i) {
      const std::string key(kLocationFields[i].label);
      const std::string& value = known.*kLocationFields[i].value;
      if (adding && !value.empty() && !described.users_labels.contains(key) &&
          value_of(from_group, key) != value) {
        labels[key] = added[key] = value;
        from_group.erase(key);
      }
      described.in_start_labels[i] = added.contains(key) || from_group.contains(key);
    }
    if (labels != start.labels) write_command(editor, at, container, start, labels);
  }
  StringMap record;
  if (!added.empty()) record.emplace(kStartLabelsStatus, format_pairs(added));
  if (!from_group.empty()) record.emplace(kGroupLabelsStatus, format_pairs(from_group));
  return record;
}

}  // namespace

Result<std::vector<Notice>> mutate_pod(Editor& editor, Pod pod, const Node* node, const OwnerRules& owner,
                                       const Config& settings) {
  if (!wants_labels(pod)) {
    const auto taken =
        decode(editor.document(), [&](const Json& own) { return is_taken(own, pod, settings.placement); });
    if (!taken.value_or(false)) return {};
    return mutate_other_pod(editor, std::move(pod), owner, settings);
  }
  const auto directives = parse_directives(pod.meta.annotations);
  if (!directives) return failure(directives);
  if (!directives->copy_pod_labels.empty() && pod.meta.labels.size() > kMostLabelsToGlob)
    return fail("annotation rayberth.io/copy-pod-labels: the pod has more than {} labels", kMostLabelsToGlob);
  mutate_placement(editor, pod, *directives, owner, settings);
  StringMap status;
  if (owner.whole.gang) status.emplace(kClusterRulesStatus, format_cluster_rules(owner.whole));
  // The labels depend on the mark, so it is brought up to date first.
  if (const auto mark = pod.meta.annotations.find(kClusterRulesStatus); mark != pod.meta.annotations.end())
    mark->second.clear();
  for (const auto& [key, value] : status) pod.meta.annotations[key] = value;

  const size_t index = ray_container(pod);
  const Container& container = pod.containers[index];
  const Path at = Path{"spec", "containers"} / index;
  const RayStart start = inspect_start(container);
  RayPod described = describe_ray_pod(pod, start, settings.labels);
  const Location known = node != nullptr ? facts_of(*node, settings.labels.keys).location : described.pinned;
  status.merge(
      merge_start_labels(editor, at, pod, container, start, known, described, settings.labels.start_params));

  const Path env = at / "env";
  for (const LocationField& field : kLocationFields)
    ensure_variable(editor, env, field.variable, field.annotation);
  ensure_variable(editor, env, kOverrideVariable, kLabelsStatus);

  const bool is_worker = value_of(pod.meta.labels, kNodeTypeLabel) == "worker";
  auto drain = mutate_drain(editor, at, drain_time(*directives, is_worker, settings.drain.default_time));
  if (!drain) return failure(drain);
  status.merge(*drain);

  Stamp stamp = stamp_for(described, node, settings.labels);
  status.merge(stamp.annotations);
  write_status(editor, pod.meta.annotations, status);
  if (auto notice = unenforced_rules(pod, owner, settings)) stamp.notices.push_back(std::move(*notice));
  if (auto notice = missing_drain(status)) stamp.notices.push_back(std::move(*notice));
  return std::move(stamp.notices);
}

void stamp_binding(Editor& editor, const StringMap& present, const Stamp& stamp) {
  StringMap stale = stamped_part(editor.get({"metadata", "annotations"}).string_map());
  stale.insert(present.begin(), present.end());
  for (const auto& [key, value] : overwriting(stale, stamp)) editor.set(annotation_path(key), value);
}

}  // namespace rayberth
