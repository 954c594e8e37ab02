#include "labels/ray_pod.h"

#include "document/read.h"
#include "labels/pins.h"
#include "labels/ray_version.h"

namespace rayberth {
namespace {

enum class Source : uint8_t { kNobody, kUs, kUser };

Source source_of(const Container& container, std::string_view variable, std::string_view annotation) {
  Source source = Source::kNobody;
  for (const EnvVar& entry : container.env) {
    if (entry.name != variable) continue;
    if (entry.field_path != reference_to(annotation)) return Source::kUser;
    source = Source::kUs;
  }
  return source;
}

std::string literal_value(const Container& container, std::string_view variable) {
  const auto found =
      std::ranges::find_if(container.env.rbegin(), container.env.rend(),
                           [&](const EnvVar& entry) { return entry.name == variable && !entry.indirect; });
  return found == container.env.rend() ? "" : found->value;
}

// In rising precedence, as Ray reads them.
StringMap users_labels(const Container& container, const RayStart& start, const StringMap& ours) {
  StringMap labels;
  for (const LocationField& field : kLocationFields) {
    if (source_of(container, field.variable, field.annotation) == Source::kUser) {
      labels.emplace(field.label, literal_value(container, field.variable));
    }
  }
  for (const auto& [key, value] : start.labels) {
    if (!ours.contains(key)) labels[key] = value;
  }
  if (const std::string override = literal_value(container, kOverrideVariable); !override.empty()) {
    for (const auto& [key, value] : parse_string_map(override)) labels[key] = value;
  }
  for (auto& [key, value] : labels) {
    if (!is_label_value(value)) value.clear();  // It holds an expansion.
  }
  return labels;
}

size_t annotation_room(const StringMap& annotations) {
  constexpr size_t kTotal = kAnnotationBytes - 2048;  // Less our other keys.
  // Well under the kernel's limit on one variable, beyond which the container would not start.
  constexpr size_t kLargest = size_t{32} << 10;
  size_t used = 0;
  for (const auto& [key, value] : annotations)
    used += key.starts_with(kStatusPrefix) ? 0 : key.size() + value.size();
  return std::min(kLargest, kTotal - std::min(used, kTotal));
}

}  // namespace

bool wants_labels(const Pod& pod) {
  const std::string& type = value_of(pod.meta.labels, kNodeTypeLabel);
  return (type == "head" || type == "worker") && !pod.containers.empty() &&
         !has_opted_out(pod.meta.annotations);
}

size_t ray_container(const Pod& pod) {
  const auto is_marked = [](const Container& c) { return c.variable(kGeneratedCommandVariable) != nullptr; };
  const auto marked = std::ranges::count_if(pod.containers, is_marked);
  // A sidecar can have a copy of the variable, and an old KubeRay sets none. The command then decides.
  auto found = std::ranges::find_if(pod.containers, [&](const Container& container) {
    return (marked == 0 || is_marked(container)) && (marked == 1 || runs_ray_start(container));
  });
  if (found == pod.containers.end()) found = std::ranges::find_if(pod.containers, is_marked);
  return found == pod.containers.end() ? 0 : found - pod.containers.begin();
}

std::string reference_to(std::string_view annotation) {
  constexpr std::string_view kStart = "metadata.annotations['";
  std::string reference;
  reference.reserve(kStart.size() + annotation.size() + 2);
  reference.append(kStart).append(annotation).append("']");
  return reference;
}

StringMap our_start_labels(const Pod& pod, const RayStart& start) {
  const Container& container = pod.containers[ray_container(pod)];
  const StringMap from_group = parse_pairs(value_of(pod.meta.annotations, kGroupLabelsStatus));
  const StringMap from_pod = parse_pairs(value_of(pod.meta.annotations, kStartLabelsStatus));
  StringMap ours;
  for (const LocationField& field : kLocationFields) {
    const std::string& value = value_of(start.labels, field.label);
    if (value.empty()) continue;
    // Without our variable beside it, a record of our own edit is a forgery.
    const bool edited =
        value_of(from_pod, field.label) == value &&
        std::ranges::count(container.env, reference_to(field.annotation), &EnvVar::field_path) > 0;
    if (edited || value_of(from_group, field.label) == value) ours.emplace(field.label, value);
  }
  return ours;
}

RayPod describe_ray_pod(const Pod& pod, const RayStart& start, const LabelSettings& settings) {
  static constexpr std::array<std::string_view, 3> kMultiHostLabels = {kReplicaNameLabel, kReplicaIndexLabel,
                                                                       "ray.io/replica-host-index"};
  const Container& container = pod.containers[ray_container(pod)];
  const StringMap ours = our_start_labels(pod, start);
  const auto version = version_of_image(container.image);
  // A pod that came in while the webhook was down can have a bad annotation. It still gets its labels.
  const Directives directives = parse_directives(pod.meta.annotations).value_or(Directives());
  const Source override = source_of(container, kOverrideVariable, kLabelsStatus);

  RayPod described{
      .users_labels = users_labels(container, start, ours),
      .node_label_globs = directives.copy_node_labels,
      .pinned = pinned_by(pod.constraint, settings.keys),
      .old_ray = version && *version < kFirstWithLabels,
      .own_override = override == Source::kUser,
      .has_variables = override != Source::kNobody,
      .annotation_room = annotation_room(pod.meta.annotations),
  };
  for (size_t i = 0; i < kLocationFields.size(); ++i) {
    const LocationField& field = kLocationFields[i];
    described.in_start_labels[i] = ours.contains(field.label);
    described.has_variables &= source_of(container, field.variable, field.annotation) != Source::kNobody;
  }
  const bool may_glob = pod.meta.labels.size() <= kMostLabelsToGlob;
  for (const auto& [key, value] : pod.meta.labels) {
    constexpr size_t kLongestKey = 253 + 1 + 63;
    if (key.size() > kLongestKey) continue;  // Matching it would take long.
    const bool wanted = has(kMultiHostLabels, key) ||
                        (may_glob && matches_any(directives.copy_pod_labels, key)) ||
                        matches_any(settings.copy_pod_labels, key);
    if (wanted && is_label_key(key)) described.pod_labels.emplace(key, value);
  }
  for (const GroupRules& rules : {directives.group, marked_cluster_rules(pod.meta.annotations)}) {
    for (const std::string* key :
         {&rules.required_topology, &rules.preferred_topology, &rules.replica_topology}) {
      if (!key->empty()) described.topology_keys.push_back(*key);
    }
  }
  return described;
}

RayPod describe_ray_pod(const Pod& pod, const LabelSettings& settings) {
  return describe_ray_pod(pod, inspect_start(pod.containers[ray_container(pod)]), settings);
}

}  // namespace rayberth
