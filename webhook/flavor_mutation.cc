#include "webhook/flavor_mutation.h"

#include "labels/other_schedulers.h"
#include "webhook/affinity.h"
#include "webhook/annotation_review.h"

namespace rayberth {
namespace {

constexpr const char* kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
// No node has this value, so it changes nothing. It tells our requirements from the user's.
constexpr const char* kSentinel = "by-rayberth-for-kueue";

Term ours_in(const NodeConstraint& constraint) {
  Term ours;
  for (const Term& term : constraint.terms) {
    std::ranges::copy_if(term, std::back_inserter(ours), [&](const Requirement& one) {
      return has(one.values, kSentinel) && !has(ours, one);
    });
  }
  return ours;
}

// `affinity` is a pod's whole one. Null if nothing is left of it.
Json with_only(Json affinity, const Term& ours) {
  Json& of_nodes = affinity.edit("nodeAffinity");
  bool was_only_ours = false;
  if (!of_nodes[kRequired].is_null()) {
    for (Json& term : of_nodes.edit(kRequired).edit("nodeSelectorTerms").edit_items()) {
      if (term["matchExpressions"].is_null()) continue;
      Json::Array& expressions = term.edit("matchExpressions").edit_items();
      if (std::erase_if(expressions,
                        [](const Json& one) { return has(one["values"].strings(), kSentinel); }) == 0 ||
          !expressions.empty())
        continue;
      term.erase("matchExpressions");
      was_only_ours |= term["matchFields"].items().empty();
    }
  }
  if (was_only_ours) of_nodes.erase(kRequired);
  if (!ours.empty()) require_nodes(of_nodes, {ours});
  if (of_nodes.members().empty()) affinity.erase("nodeAffinity");
  return affinity.members().empty() ? Json() : affinity;
}

void set_ours(Editor& editor, const Path& spec, const Term& ours) {
  Json affinity = with_only(editor.get(spec / "affinity"), ours);
  if (affinity.is_null()) {
    editor.remove(spec / "affinity");
  } else {
    editor.set(spec / "affinity", std::move(affinity));
  }
}

Directives directives_in(const RayGroup& group) {
  const Directives directives = parse_directives(group.pod.meta.annotations).value_or(Directives());
  return directives.inject ? directives : Directives();
}

}  // namespace

void steer_flavors(Editor& editor, const RayManifest& manifest, const RayManifest* old,
                   const LabelSettings& settings, const NodeSurvey& survey) {
  // The cluster of a RayJob or RayService has its owner's templates.
  if (!is_managed_by_kueue(manifest.meta) || is_ray_kind(manifest.meta.controller.kind)) return;
  const bool was_kueues = old != nullptr && is_managed_by_kueue(old->meta) && !old->groups.empty();
  for (const RayGroup& group : manifest.groups) {
    const Directives directives = directives_in(group);
    const RayGroup* before = nullptr;
    if (was_kueues) before = group.is_head ? &old->groups.front() : old->worker_group(group.name);
    Term ours;
    if (before != nullptr && directives_in(*before).node == directives.node) {
      ours = ours_in(before->pod.constraint);
    } else if (directives.node != NodeRules()) {
      ours = compile_for_flavors(directives.node, settings, survey);
      for (Requirement& requirement : ours) requirement.values.emplace_back(kSentinel);
    }
    const Path spec = group.path / "template" / "spec";
    if (ours != ours_in(group.pod.constraint)) set_ours(editor, spec, ours);
    // A flavor has its nodes' taints too.
    if (!ours.empty())
      add_tolerations(editor, spec, group.pod.tolerations, compile_rules(directives, settings).tolerated);
  }
}

void remove_flavor_rules(Editor& editor, Pod& pod) {
  if (ours_in(pod.constraint).empty()) return;
  set_ours(editor, {"spec"}, {});
  pod.constraint = decode(editor.get({"spec"}), decode_node_constraint).value_or(pod.constraint);
}

Verdict review_cluster_owner(AdmissionRequest& request, const LabelSettings& settings,
                             const NodeSurvey& survey) {
  Verdict verdict{.denial = refusal_of_annotations(request)};
  const bool is_update = request.operation == "UPDATE";
  const auto meta = decode(request.object, decode_meta);
  if (!verdict.denial.empty() || (!is_update && request.operation != "CREATE") || !meta || meta->deleting ||
      !is_managed_by_kueue(*meta))
    return verdict;
  const auto read = [&](const Json& object) { return decode_ray_manifest(request.kind, object); };
  const auto manifest = decode(request.object, read);
  const auto old = is_update ? decode(request.old_object, read) : RayManifest();
  if (!manifest || !old) return verdict;
  Editor editor(request.object);
  steer_flavors(editor, *manifest, is_update ? &*old : nullptr, settings, survey);
  verdict.patch = editor.take_patch();
  return verdict;
}

}  // namespace rayberth
