#include "webhook/cluster_mutation.h"

#include "advisor/checks.h"
#include "advisor/group_labels.h"
#include "document/read.h"
#include "labels/annotations.h"
#include "webhook/annotation_review.h"

namespace rayberth {
namespace {

// The record is a JSON object: for each worker group that has labels of ours, those labels.
StringMap labels_on_record(const Json& record, const std::string& group) {
  StringMap labels =
      decode(record, [&](const Json& groups) { return groups[group].string_map(); }).value_or(StringMap());
  std::erase_if(labels, [](const auto& label) {
    return std::ranges::count(kLocationFields, label.first, &LocationField::label) == 0 ||
           !is_label_value(label.second);
  });
  return labels;
}

bool same_constraints(const RayGroup& a, const RayGroup& b) {
  const auto rules = [](const RayGroup& group) {
    const Directives directives = parse_directives(group.pod.meta.annotations).value_or(Directives());
    return std::tuple(directives.inject, directives.node.market_types, directives.node.zones,
                      directives.node.regions);
  };
  return a.pod.constraint == b.pod.constraint && rules(a) == rules(b);
}

// Removes a member, and then those of its parents that this leaves empty, up to `levels` of them.
void remove_and_prune(Editor& editor, Path path, int levels) {
  if (editor.get(path).is_null()) return;
  editor.remove(path);
  for (path.pop_back(); levels > 0 && editor.get(path).members().empty(); --levels, path.pop_back())
    editor.remove(path);
}

// The record in the template reaches each pod, where it tells the pod hook which labels the node may
// overrule.
void write_labels(Editor& editor, const RayGroup& group, const StringMap& present, const StringMap& wanted) {
  for (const auto& [key, value] : wanted) editor.set(group.path / "labels" / key, value);
  for (const auto& label : present) {
    if (!wanted.contains(label.first)) remove_and_prune(editor, group.path / "labels" / label.first, 1);
  }
  const Path record = group.path / "template" / "metadata" / "annotations" / kGroupLabelsStatus;
  if (wanted.empty()) {
    remove_and_prune(editor, record, 2);
  } else {
    editor.set(record, format_pairs(wanted));
  }
}

// `present` is the part of the group's labels that is ours, and `recorded` what the old object had from us.
StringMap wanted_labels(const RayManifest& manifest, const RayGroup& group, const RayGroup* before,
                        const StringMap& present, StringMap recorded, const Config& config) {
  if (!obstacle_to_labels(group).empty()) return {};
  if (before == nullptr || !same_constraints(group, *before)) {
    StringMap derived = derive_group_labels(group, present, config.labels);
    // Under Recreate, labels that are there are kept true, and none is added.
    std::erase_if(derived, [&](const auto& label) {
      return manifest.recreates_pods && !present.contains(label.first) && !recorded.contains(label.first);
    });
    return derived;
  }
  std::erase_if(recorded, [&](const auto& label) {
    const auto* field = std::ranges::find(kLocationFields, label.first, &LocationField::label);
    return (group.labels.contains(label.first) && !present.contains(label.first)) ||
           group.pod.containers[0].variable(field->variable) != nullptr;
  });
  recorded.insert(present.begin(), present.end());
  return recorded;
}

// A change of the configured default is no reason to change a running cluster.
bool opts_out(const RayManifest& manifest, const RayManifest& old) {
  const std::string& choice = value_of(manifest.meta.annotations, kAutoscalerLabelsKey);
  const std::string& before = value_of(old.meta.annotations, kAutoscalerLabelsKey);
  return choice == "false" || (choice.empty() && before == "true");
}

// The mark is what makes the API server refuse the cluster's pods while the webhook is away. On an update it
// follows the annotations, and not the configured default; under Recreate it stays as it was.
void mark_templates(Editor& editor, const RayManifest& manifest, const RayManifest* old,
                    const Config& config) {
  const auto starts_whole = [&](const RayManifest& one) {
    return parse_cluster_rules(one.meta.annotations, config.placement.gang_by_default)
        .value_or(GroupRules())
        .gang;
  };
  bool wanted = starts_whole(manifest);
  if (old != nullptr && (manifest.recreates_pods || wanted == starts_whole(*old))) {
    wanted = std::ranges::any_of(old->groups, [](const RayGroup& group) {
      return group.pod.meta.annotations.contains(kClusterRulesStatus);
    });
  }
  for (const RayGroup& group : manifest.groups) {
    const Path mark = group.path / "template" / "metadata" / "annotations" / kClusterRulesStatus;
    if (wanted) {
      editor.set(mark, format_cluster_rules({}));
    } else {
      remove_and_prune(editor, mark, 2);
    }
  }
}

void label_groups(Editor& editor, const RayManifest& manifest, const RayManifest* old, const Config& config) {
  if (old != nullptr && !old->meta.annotations.contains(kGroupLabelsStatus) &&
      takes_labels_while_running(manifest))
    old = nullptr;
  if (old != nullptr ? !old->meta.annotations.contains(kGroupLabelsStatus)
                     : !wants_group_labels(manifest, config) || manifest.recreates_pods) {
    return;
  }
  const bool leaving = old != nullptr && opts_out(manifest, *old) && !wants_group_labels(manifest, config);
  const Json old_record =
      old == nullptr ? Json()
                     : parse_json(value_of(old->meta.annotations, kGroupLabelsStatus)).value_or(Json());
  Json record = Json::Object();
  for (const RayGroup& group : manifest.groups) {
    if (group.is_head) continue;
    const StringMap recorded = labels_on_record(old_record, group.name);
    StringMap present = recorded_labels(group);
    for (const auto& [key, value] : recorded) {
      if (value_of(group.labels, key) == value) present[key] = value;
    }
    const RayGroup* before = old == nullptr ? nullptr : old->worker_group(group.name);
    const StringMap wanted =
        leaving ? StringMap() : wanted_labels(manifest, group, before, present, recorded, config);
    write_labels(editor, group, present, wanted);
    if (!wanted.empty()) record.edit(group.name) = wanted;
  }
  const Path at = {"metadata", "annotations", std::string(kGroupLabelsStatus)};
  if (leaving) {
    editor.remove(at);
  } else if (manifest.kind == "RayCluster") {
    editor.set(at, to_json(record));
  }
}

}  // namespace

void mutate_ray_manifest(Editor& editor, const RayManifest& manifest, const RayManifest* old,
                         const Config& config) {
  mark_templates(editor, manifest, old, config);
  label_groups(editor, manifest, old, config);
}

bool is_of_a_ray_service(const ObjectMeta& cluster) {
  return cluster.controller.kind == "RayService" ||
         value_of(cluster.labels, "ray.io/originated-from-crd") == "RayService";
}

bool takes_labels_while_running(const RayManifest& manifest) {
  return is_of_a_ray_service(manifest.meta) &&
         value_of(manifest.meta.annotations, kAutoscalerLabelsKey) == "true";
}

std::optional<Error> new_mistake(const RayManifest& manifest, const RayManifest* old) {
  const Json none;
  return new_mistake(manifest.kind, *manifest.root, old == nullptr ? none : *old->root);
}

Verdict review_ray_cluster(AdmissionRequest& request, const Config& config, const NodeSurvey& survey) {
  if (request.operation != "CREATE" && request.operation != "UPDATE") return {};
  if (std::string refusal = refusal_of_annotations(request); !refusal.empty())
    return {.denial = std::move(refusal)};
  const auto read = [](const Json& object) { return decode_ray_manifest("RayCluster", object); };
  const auto unreadable = [](const Error& error) {
    return "rayberth cannot check this RayCluster: " + error.message;
  };
  const auto manifest = decode(request.object, read);
  if (!manifest) return {.warnings = {unreadable(manifest.error())}};
  const auto old = request.operation == "UPDATE" ? decode(request.old_object, read) : RayManifest();
  if (!old || manifest->meta.deleting) return {};
  const RayManifest* before = request.operation == "UPDATE" ? &*old : nullptr;

  Verdict verdict;
  const auto findings =
      decode(request.object, [&](const Json&) { return check_manifest(*manifest, config); });
  if (!findings) verdict.warnings.push_back(unreadable(findings.error()));
  for (const Finding& finding : findings.value_or(std::vector<Finding>()))
    verdict.warnings.push_back("rayberth " + finding.summary());
  Editor editor(request.object);
  mutate_ray_manifest(editor, *manifest, before, config);
  steer_flavors(editor, *manifest, before, config.labels, survey);
  verdict.patch = editor.take_patch();
  return verdict;
}

}  // namespace rayberth
