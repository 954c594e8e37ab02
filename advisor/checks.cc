#include "advisor/checks.h"

#include "advisor/rule.h"
#include "labels/annotations.h"

namespace rayberth {
namespace {

constexpr std::string_view kBadAnnotation = "bad-annotation";

struct Rule {
  std::string_view name;
  void (*check)(const Inspection&);
};

constexpr auto kRules = std::to_array<Rule>({
    {"head-runs-tasks", check_head_runs_tasks},
    {"gpus-undeclared", check_gpus_undeclared},
    {"gpus-above-limit", check_gpus_above_limit},
    {"cpus-above-limit", check_cpus_above_limit},
    {"mig-not-counted", check_mig_not_counted},
    {"resource-name", check_resource_name},
    {"resources-quoting", check_resources_quoting},
    {"start-params-labels", check_start_params_labels},
    {"label-key", check_label_key},
    {"label-value", check_label_value},
    {"label-contradiction", check_label_contradiction},
    {"autoscaler-labels-skipped", check_autoscaler_labels_skipped},
    {"gang-size", check_gang_size},
    {kBadAnnotation, check_template_annotations},
});

void check_cluster_annotations(const RayManifest& manifest, std::vector<Finding>& findings) {
  const Json& annotations = (*manifest.root)["metadata"]["annotations"];
  const auto refuse = [&](const Json& at, std::string mistake) {
    findings.push_back({kBadAnnotation, "", at.line(), std::move(mistake),
                        "The webhook refuses the RayCluster", "Correct or remove it"});
  };
  for (const auto& [key, value] : annotations.members()) {
    if (findings.size() >= kMostFindings) return;
    if (std::string mistake = mistake_in_cluster_annotation(key, value.str()); !mistake.empty())
      refuse(value, std::move(mistake));
  }
  const auto whole = parse_cluster_rules(manifest.meta.annotations, false);
  if (!whole && findings.empty()) refuse(annotations, whole.error().message);
  if (whole && whole->gang && manifest.spec == nullptr) {
    findings.push_back({kBadAnnotation, "", annotations.line(),
                        "a RayJob with a clusterSelector has gang or topology annotations",
                        "They have no effect, since it creates no cluster",
                        "Move them to the RayCluster that it selects"});
  }
}

}  // namespace

std::string Finding::summary() const {
  return fmt::format("[{}] {}{}{}. {}. Fix: {}.", rule, group, group.empty() ? "" : ": ", problem,
                     consequence, fix);
}

const Strings& check_names() {
  static const Strings names = [] {
    Strings all;
    for (const Rule& rule : kRules) all.emplace_back(rule.name);
    return all;
  }();
  return names;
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

std::vector<Finding> check_manifest(const RayManifest& manifest, const Config& config) {
  std::vector<Finding> findings;
  const Strings ignored = split(value_of(manifest.meta.annotations, kIgnoreChecksKey), ',');
  const auto is_ignored = [&](std::string_view rule) {
    return has(ignored, rule) || has(config.ignored_checks, rule);
  };
  if (!is_ignored(kBadAnnotation)) check_cluster_annotations(manifest, findings);
  std::vector<Rule> rules(kRules.begin(), kRules.end());
  std::erase_if(rules, [&](const Rule& rule) { return is_ignored(rule.name); });
  for (const RayGroup& group : manifest.groups) {
    for (const Rule& rule : rules) rule.check({manifest, group, config, rule.name, findings});
  }
  std::ranges::stable_sort(findings, {}, &Finding::line);
  return findings;
}

}  // namespace rayberth
