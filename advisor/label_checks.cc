// Rules about a group's labels.

#include "advisor/group_labels.h"
#include "advisor/rule.h"
#include "labels/annotations.h"
#include "labels/ray_pod.h"

namespace rayberth {
namespace {

struct Label {
  std::string key;
  std::string value;
  const Json* at;
  bool is_parameter = false;
};

// As `k=v,k=v`, or as the JSON of Ray before 2.49.
StringMap labels_in_parameter(const RayGroup& group) {
  constexpr size_t kLongest = 4096;
  std::string text = value_of(group.start_params, "labels").substr(0, kLongest);
  if (text.contains('{') && !text.contains('=')) {
    std::ranges::replace(text, ':', '=');
    std::erase_if(text, [](char c) { return c == '{' || c == '}'; });
  }
  std::erase_if(text, [](char c) { return c == '"' || c == '\'' || c == '\\'; });
  return parse_pairs(text);
}

// One at a time, since a list of them all could take ten times the memory of the manifest's text.
void for_each_label(const Inspection& inspection, const std::function<void(const Label&)>& check) {
  const RayGroup& group = inspection.group;
  for (const auto& [key, value] : (*group.json)["labels"].members()) {
    if (!inspection.is_full()) check({key, value.str(), &value});
  }
  const Json& parameter = (*group.json)["rayStartParams"]["labels"];
  for (const auto& [key, value] : labels_in_parameter(group)) {
    if (!inspection.is_full() && !value.contains('$')) check({key, value, &parameter, true});
  }
}

// Gives a label another key or value, where it stands. An empty key removes it.
Fix relabel(const RayGroup& group, const Label& label, const std::string& key, const std::string& value) {
  if (label.is_parameter) {
    StringMap labels = labels_in_parameter(group);
    labels.erase(label.key);
    if (!key.empty()) labels.emplace(key, value);
    const Path at = group.path / "rayStartParams" / "labels";
    return fix_by(labels.empty() ? Edit::remove(at) : Edit::set(at, format_pairs(labels)));
  }
  const Path at = group.path / "labels" / label.key;
  if (key == label.key) return fix_by(Edit::set(at, value));
  return fix_by(key.empty() || group.labels.contains(key) ? Edit::remove(at) : Edit::rename(at, key));
}

// The nearest text that is valid as a label's value, or as the name in its key.
std::string made_valid(std::string_view text) {
  std::string valid(text.substr(0, 63));
  std::ranges::replace_if(valid, [](char c) { return !is_alphanumeric(c) && c != '_' && c != '.'; }, '-');
  while (!valid.empty() && !is_alphanumeric(valid.back())) valid.pop_back();
  valid.erase(valid.begin(), std::ranges::find_if(valid, is_alphanumeric));
  return valid;
}

std::string valid_key(const std::string& key) {
  const size_t name = key.rfind('/') + 1;
  const std::string kept = key.substr(0, name) + made_valid(key.substr(name));
  return kept != key && is_label_key(kept) ? kept : made_valid(key);
}

// The key of Ray's that this one is probably a slip for; empty if none.
std::string_view meant_key(const std::string& key) {
  static const std::map<std::string_view, std::string_view> shortened = {
      {"ray.io/region", "ray.io/availability-region"},
      {"ray.io/zone", "ray.io/availability-zone"},
      {"ray.io/market", "ray.io/market-type"},
      {"ray.io/capacity-type", "ray.io/market-type"}};
  if (const auto found = shortened.find(key); found != shortened.end()) return found->second;
  for (const LocationField& field : kLocationFields) {
    if (key != field.label && edit_distance(lower(key.substr(0, 64)), field.label) <= 2) return field.label;
  }
  return "";
}

// Ray before 2.49 does not start with the `--labels` that KubeRay makes of a group's `labels`.
bool is_too_old_for_labels(const RayGroup& group) {
  return group.version && *group.version < kFirstWithLabels;
}

Fix with_override(Fix fix, const RayGroup& group, const StringMap& labels) {
  if (group.pod.containers[0].variable(kOverrideVariable) != nullptr) {
    fix.remark = fmt::format("add them to {}", kOverrideVariable);
  } else {
    fix.edits.push_back(Edit::append(group.container_path() / "env",
                                     Json::Object{{"name", kOverrideVariable}, {"value", to_json(labels)}}));
  }
  return fix;
}

Fix move_out_of_parameters(const RayGroup& group) {
  Fix fix = fix_by(Edit::remove(group.path / "rayStartParams" / "labels"));
  StringMap labels = labels_in_parameter(group);
  if (std::erase_if(labels, [](const auto& label) { return label.second.contains('$'); }) > 0)
    fix.remark = fmt::format("a label whose value is a variable can go in {}", kOverrideVariable);
  if (is_too_old_for_labels(group) && !labels.empty()) return with_override(std::move(fix), group, labels);
  for (const auto& [key, value] : labels) {
    if (!group.labels.contains(key)) fix.edits.push_back(Edit::set(group.path / "labels" / key, value));
  }
  return fix;
}

}  // namespace

void check_start_params_labels(const Inspection& inspection) {
  const Json& parameter = (*inspection.group.json)["rayStartParams"]["labels"];
  if (parameter.is_null()) return;
  inspection.report(
      parameter, "labels are set in rayStartParams.labels, and not in the group's top-level `labels` field",
      "KubeRay 1.5 and later rejects the cluster and creates no pod; Ray's autoscaler never reads them there",
      move_out_of_parameters(inspection.group));
}

void check_label_key(const Inspection& inspection) {
  if (const RayGroup& group = inspection.group; is_too_old_for_labels(group) && !group.labels.empty()) {
    inspection.report((*group.json)["labels"], "the group has `labels`, and its Ray is older than 2.49",
                      "Ray does not start",
                      with_override(fix_by(Edit::remove(group.path / "labels")), group, group.labels));
    return;
  }
  for_each_label(inspection, [&](const Label& label) {
    if (!is_label_key(label.key) || label.key == "ray.io/node-id") {
      inspection.report(*label.at, fmt::format("{} cannot be a label's key", quote(label.key)),
                        "Ray does not start",
                        relabel(inspection.group, label, valid_key(label.key), label.value));
    } else if (const std::string meant(meant_key(label.key)); !meant.empty()) {
      inspection.report(*label.at, fmt::format("{} is not a label that Ray sets", label.key),
                        fmt::format("A task that selects {} does not match this group by it", meant),
                        relabel(inspection.group, label, meant, label.value));
    }
  });
}

void check_label_value(const Inspection& inspection) {
  const Strings types = {std::string(kSpot), std::string(kOnDemand)};
  for_each_label(inspection, [&](const Label& label) {
    if (!is_label_value(label.value)) {
      inspection.report(*label.at,
                        fmt::format("{} is not a valid value for {}", quote(label.value), quote(label.key)),
                        "Ray does not start: a value has at most 63 letters, digits, '-', '_' and '.'",
                        relabel(inspection.group, label, label.key, made_valid(label.value)));
    } else if (label.key == kLocationFields[0].label && !has(types, label.value)) {
      // Another word could mean either, and rayberth gives each node the true one.
      const std::string meant = nearest(label.value, types);
      const bool is_slip = edit_distance(lower(label.value), meant) <= 2;
      Fix fix = relabel(inspection.group, label, is_slip ? label.key : "", meant);
      if (!is_slip) fix.remark = "or write spot or on-demand";
      inspection.report(*label.at, fmt::format("{} is not a market type", quote(label.value)),
                        "Neither `spot` nor `on-demand` selects this group, and `!spot` always does",
                        std::move(fix));
    }
  });
}

void check_label_contradiction(const Inspection& inspection) {
  const Location location = location_of(inspection.group, inspection.config.labels);
  for_each_label(inspection, [&](const Label& label) {
    const auto* field = std::ranges::find(kLocationFields, label.key, &LocationField::label);
    // One of ours is derived again.
    if (field == kLocationFields.end() || recorded_labels(inspection.group).contains(label.key)) return;
    const std::string& truth = location.*field->value;
    if (truth.empty() || truth == label.value) return;
    Fix fix = relabel(inspection.group, label, label.key, truth);
    fix.remark = "or change the template's selector";
    inspection.report(*label.at,
                      fmt::format("the group is labelled {}={}, but its template runs only on {} nodes",
                                  label.key, quote(label.value), truth),
                      fmt::format("Tasks that ask for {} run on {} nodes", quote(label.value), truth),
                      std::move(fix));
  });
}

void check_autoscaler_labels_skipped(const Inspection& inspection) {
  const RayGroup& group = inspection.group;
  const std::string_view obstacle =
      inspection.manifest.recreates_pods ? kRecreateObstacle : obstacle_to_labels(group);
  const StringMap missing = derive_group_labels(group, {}, inspection.config.labels);
  if (!wants_group_labels(inspection.manifest, inspection.config) || obstacle.empty() || missing.empty())
    return;
  Fix fix;
  if (is_too_old_for_labels(group)) {
    fix = fix_by(Edit::set(Path{"metadata", "annotations"} / kAutoscalerLabelsKey, "false"),
                 "or use Ray 2.49 or later");
  } else {
    for (const auto& [key, value] : missing)
      fix.edits.push_back(Edit::set(group.path / "labels" / key, value));
    if (!group.version) fix.remark = "or set rayVersion; both need Ray 2.49 or later";
  }
  inspection.report(*group.json,
                    fmt::format("the group labels {} are not added: {}", format_pairs(missing), obstacle),
                    "Ray's autoscaler cannot grow this group by label", std::move(fix));
}

}  // namespace rayberth
