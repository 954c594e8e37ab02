#include "advisor/group_labels.h"

#include "labels/annotations.h"
#include "labels/pins.h"

namespace rayberth {

Directives directives_of(const RayGroup& group) {
  return parse_directives(group.pod.meta.annotations).value_or(Directives());
}

Location location_of(const RayGroup& group, const LabelSettings& settings) {
  Location location = pinned_by(group.pod.constraint, settings.keys);
  const Directives directives = directives_of(group);
  if (!directives.inject) return location;
  const auto narrow = [](std::string& pinned, const Strings& demanded) {
    if (demanded.empty() || has(demanded, pinned)) return;
    // Where the two contradict each other, no node will ever be found.
    pinned = pinned.empty() && demanded.size() == 1 ? demanded[0] : "";
  };
  narrow(location.market_type, directives.node.market_types);
  narrow(location.zone, directives.node.zones);
  narrow(location.region, directives.node.regions);
  return location;
}

std::string demanded_value(const RayGroup& group, const std::string& key, const LabelSettings& settings) {
  if (has(settings.keys.zone, key)) return location_of(group, settings).zone;
  if (has(settings.keys.region, key)) return location_of(group, settings).region;
  const std::vector<Term>& terms = group.pod.constraint.terms;
  const auto values = terms.size() == 1 ? listed_values(terms[0], key) : std::nullopt;
  return values && values->size() == 1 ? values->front() : "";
}

bool wants_group_labels(const RayManifest& manifest, const Config& config) {
  const std::string& choice = value_of(manifest.meta.annotations, kAutoscalerLabelsKey);
  return choice.empty() ? config.autoscaler_labels_by_default : choice == "true";
}

StringMap recorded_labels(const RayGroup& group) {
  const StringMap record = parse_pairs(value_of(group.pod.meta.annotations, kGroupLabelsStatus));
  StringMap ours;
  for (const LocationField& field : kLocationFields) {
    const std::string& value = value_of(record, field.label);
    if (!value.empty() && value == value_of(group.labels, field.label)) ours.emplace(field.label, value);
  }
  return ours;
}

StringMap derive_group_labels(const RayGroup& group, const StringMap& ours, const LabelSettings& settings) {
  if (group.is_head || has_opted_out(group.pod.meta.annotations)) return {};
  const Location location = location_of(group, settings);
  StringMap labels;
  for (const LocationField& field : kLocationFields) {
    // A group's labels become `--labels`, which would outrank the user's variable. KubeRay rejects a key
    // that is in `labelRefs` too.
    const bool users = (group.labels.contains(field.label) && !ours.contains(field.label)) ||
                       group.pod.containers[0].variable(field.variable) != nullptr ||
                       group.label_refs.contains(field.label);
    if (!users && !(location.*field.value).empty()) labels.emplace(field.label, location.*field.value);
  }
  return labels;
}

std::string_view obstacle_to_labels(const RayGroup& group) {
  if (!group.version) return "neither rayVersion nor an official image's tag shows Ray 2.49 or later";
  if (*group.version < kFirstWithLabels) return "Ray before 2.49 would not start with them";
  if (group.start_params.contains("labels") || group.start_params.contains("labels-file")) {
    return "they would outrank the labels in rayStartParams";
  }
  return "";
}

StringMap labels_after_admission(const RayManifest& manifest, const RayGroup& group, const Config& config) {
  if (!wants_group_labels(manifest, config) || manifest.recreates_pods || !obstacle_to_labels(group).empty())
    return group.labels;
  const StringMap ours = recorded_labels(group);
  StringMap labels = derive_group_labels(group, ours, config.labels);
  for (const auto& label : group.labels) {
    if (!ours.contains(label.first)) labels.insert(label);
  }
  return labels;
}

}  // namespace rayberth
