// The rule about `rayberth.io/` annotations that the webhook refuses.

#include "advisor/rule.h"
#include "labels/annotations.h"

namespace rayberth {
namespace {

using Judge = std::string (*)(const std::string& key, const std::string& value);

std::string mistake_in_template_annotation(const std::string& key, const std::string& value) {
  const auto parsed = parse_directives({{key, value}});
  return parsed ? "" : parsed.error().message;
}

// The guess that ends a message of the annotations' parser; empty if it has none.
std::string guess_in(const std::string& mistake) {
  constexpr std::string_view kLead = "did you mean ";
  const size_t at = mistake.rfind(kLead);
  if (at == std::string::npos || !mistake.ends_with('?')) return "";
  std::string guess = mistake.substr(at + kLead.size());
  std::erase_if(guess, [](char c) { return c == '"' || c == '?'; });
  return guess;
}

Fix correct(const Path& at, const std::string& value, const std::string& mistake, Judge judge) {
  constexpr size_t kLongestValue = 1024;
  const std::string guess = guess_in(mistake);
  if (guess.starts_with(kUserPrefix)) return fix_by(Edit::rename(at, guess));
  // In a list, the guess is for the first item that is wrong.
  Strings items = split(value.substr(0, kLongestValue), ',');
  const auto wrong = std::ranges::find_if(
      items, [&](const std::string& item) { return !item.empty() && !judge(at.back(), item).empty(); });
  if (wrong != items.end()) *wrong = guess;
  std::erase(items, "");
  const std::string corrected = join(items, ",");
  if (corrected.empty() || corrected == value) return fix_by(Edit::remove(at), "or correct its value");
  return fix_by(Edit::set(at, corrected));
}

// To the templates of the groups that can use it.
Fix move_to_templates(const RayManifest& manifest, const Path& at, const std::string& value) {
  constexpr size_t kMostGroups = 8;
  Fix fix = fix_by(Edit::remove(at));
  for (const RayGroup& group : manifest.groups) {
    if (manifest.groups.size() <= kMostGroups && (!group.is_head || manifest.groups.size() == 1) &&
        !group.pod.meta.annotations.contains(at.back()))
      fix.edits.push_back(Edit::set(group.annotations_path() / at.back(), value));
  }
  return fix;
}

std::string refusal_of(const RayManifest& manifest) {
  return "The webhook refuses the " + (is_ray_kind(manifest.kind) ? manifest.kind : "RayCluster");
}

}  // namespace

const Json& submitter_annotations(const RayManifest& manifest) {
  static const Json none;
  if (manifest.kind != "RayJob") return none;
  return (*manifest.root)["spec"]["submitterPodTemplate"]["metadata"]["annotations"];
}

Path submitter_annotations_path() {
  return {"spec", "submitterPodTemplate", "metadata", "annotations"};
}

std::string mistake_in_cluster_annotation(const std::string& key, const std::string& value) {
  if (const auto checked = check_cluster_annotation(key, value); !checked) return checked.error().message;
  for (const std::string& name : key == kIgnoreChecksKey ? split(value, ',') : Strings()) {
    if (!has(check_names(), name)) {
      return fmt::format("annotation {}: there is no rule {}; did you mean {}?", key, quote(name),
                         nearest(name, check_names()));
    }
  }
  return "";
}

void check_cluster_annotations(const RayManifest& manifest, std::vector<Finding>& findings) {
  const std::string refused = refusal_of(manifest);
  const Path path = {"metadata", "annotations"};
  const Json& annotations = (*manifest.root)["metadata"]["annotations"];
  const auto report = [&](const Json& at, std::string problem, const std::string& consequence, Fix fix) {
    findings.emplace_back(kBadAnnotation, "", at.line(), std::move(problem), consequence)
        .fixes.push_back(std::move(fix));
  };
  for (const auto& [key, value] : annotations.members()) {
    if (findings.size() >= kMostFindings) return;
    const std::string mistake = mistake_in_cluster_annotation(key, value.str());
    if (manifest.kind == "RayCronJob" && key.starts_with(kUserPrefix) && key != kIgnoreChecksKey) {
      const bool suits_templates = mistake_in_template_annotation(key, value.str()).empty();
      report(value, fmt::format("the RayCronJob has the annotation {}", quote(key)),
             "KubeRay copies none to its RayJobs, so it has no effect",
             suits_templates ? move_to_templates(manifest, path / key, value.str())
                             : fix_by(Edit::remove(path / key)));
      continue;
    }
    if (mistake.empty()) continue;
    report(value, mistake, refused,
           mistake_in_template_annotation(key, value.str()).empty()
               ? move_to_templates(manifest, path / key, value.str())
               : correct(path / key, value.str(), mistake, mistake_in_cluster_annotation));
  }
  const auto whole = parse_cluster_rules(manifest.meta.annotations, false);
  if (!whole && findings.empty())
    report(annotations, whole.error().message, refused, fix_by(Edit::remove(path / kGangKey)));
  for (const auto& [key, value] : submitter_annotations(manifest).members()) {
    if (findings.size() >= kMostFindings) return;
    const std::string mistake = mistake_in_template_annotation(key, value.str());
    if (!mistake.empty())
      report(value, mistake, refused, fix_by(Edit::remove(submitter_annotations_path() / key)));
  }
  if (!whole || !whole->gang || manifest.spec != nullptr) return;
  Fix fix{.remark = "they belong on the RayCluster that it selects"};
  for (const std::string_view key : {kGangKey, kRequiredTopologyKey, kPreferredTopologyKey}) {
    if (manifest.meta.annotations.contains(key)) fix.edits.push_back(Edit::remove(path / key));
  }
  report(annotations, "a RayJob with a clusterSelector has gang or topology annotations",
         "They have no effect, since it creates no cluster", std::move(fix));
}

void check_template_annotations(const Inspection& inspection) {
  const std::string refused = refusal_of(inspection.manifest);
  const RayGroup& group = inspection.group;
  const auto together = parse_directives(group.pod.meta.annotations);
  if (together) return;
  const size_t before = inspection.findings.size();
  for (const auto& [key, value] : group.annotations().members()) {
    if (inspection.is_full()) return;
    const std::string mistake = mistake_in_template_annotation(key, value.str());
    if (mistake.empty()) continue;
    const Path at = group.annotations_path() / key;
    const bool is_misplaced = key == kAutoscalerLabelsKey || key == kIgnoreChecksKey;
    Fix fix = is_misplaced ? fix_by(Edit::remove(at))
                           : correct(at, value.str(), mistake, mistake_in_template_annotation);
    if (is_misplaced && !inspection.manifest.meta.annotations.contains(key))
      fix.edits.push_back(Edit::set({"metadata", "annotations", key}, value));
    inspection.report(value, mistake, refused, std::move(fix));
  }
  if (inspection.findings.size() > before) return;
  // The message begins with the annotation that contradicts another.
  const std::string& mistake = together.error().message;
  const size_t from = mistake.find(kUserPrefix);
  const std::string key = mistake.substr(from, mistake.find_first_of(": ", from) - from);
  inspection.report(group.annotations()[key], mistake, refused,
                    fix_by(Edit::remove(group.annotations_path() / key)));
}

}  // namespace rayberth
