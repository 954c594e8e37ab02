#include "advisor/checks.h"

#include <set>

#include "advisor/rule.h"
#include "advisor/wrapped_specs.h"
#include "labels/annotations.h"

namespace rayberth {
namespace {

constexpr std::string_view kSidecarFirst = "sidecar-first";

struct Rule {
  std::string_view name;
  void (*check)(const Inspection&);
  bool reads_container = false;  // It would only mislead while a sidecar is taken for Ray.
};

constexpr auto kRules = std::to_array<Rule>({
    {"invalid-spec", check_invalid_spec},
    {"resources-twice", check_resources_twice},
    {"label-twice", check_label_twice},
    {"start-params-labels", check_start_params_labels},
    {kSidecarFirst, check_sidecar_first},
    {"start-value", check_start_values},
    {"own-ray-start", check_own_ray_start, true},
    {"resources-quoting", check_resources_quoting, true},
    {"resource-name", check_resource_name},
    {"gpus-undeclared", check_gpus_undeclared, true},
    {"gpus-above-limit", check_gpus_above_limit, true},
    {"cpus-above-limit", check_cpus_above_limit, true},
    {"head-runs-tasks", check_head_runs_tasks, true},
    {"never-scales", check_never_scales},
    {"autoscaler-no-cpu", check_autoscaler_no_cpu, true},
    {"autoscaler-fails", check_autoscaler_fails},
    {"mig-not-counted", check_mig_not_counted, true},
    {"accelerator-not-counted", check_accelerator_not_counted, true},
    {"label-key", check_label_key},
    {"label-value", check_label_value},
    {"label-contradiction", check_label_contradiction},
    {"autoscaler-labels-skipped", check_autoscaler_labels_skipped},
    {"gang-size", check_gang_size},
    {"gang-refused", check_gang_refused},
    {"rules-contradict", check_rules_contradict},
    {"cannot-requeue", check_cannot_requeue},
    {"move-fails-job", check_move_fails_job},
    {"no-effect", check_no_effect},
    {kBadAnnotation, check_template_annotations},
});

std::vector<Finding> run_rules(const RayManifest& manifest, const Config& config,
                               const Neighbours& neighbours) {
  std::vector<Finding> findings;
  const Strings ignored = split(value_of(manifest.meta.annotations, kIgnoreChecksKey), ',');
  const auto is_ignored = [&](std::string_view rule) {
    return has(ignored, rule) || has(config.ignored_checks, rule);
  };
  if (!is_ignored(kBadAnnotation)) check_cluster_annotations(manifest, findings);
  std::vector<Rule> rules(kRules.begin(), kRules.end());
  std::erase_if(rules, [&](const Rule& rule) { return is_ignored(rule.name); });
  const bool heeds_sidecars = !is_ignored(kSidecarFirst);
  std::vector<Offer> offers;
  for (const RayGroup& group : manifest.groups) offers.push_back(read_offer(manifest, group, neighbours));
  for (size_t i = 0; i < offers.size(); ++i) {
    const RayGroup& group = manifest.groups[i];
    const bool is_misread = heeds_sidecars && apparent_ray_container(group) != 0;
    for (const Rule& rule : rules) {
      if (!(is_misread && rule.reads_container))
        rule.check({manifest, config, neighbours, offers, group, offers[i], rule.name, findings});
    }
  }
  return findings;
}

std::string identity_of(const Finding& finding) {
  return fmt::format("{} {} {}", finding.rule, finding.group, finding.problem);
}

// Tries fixes on copies of a manifest.
class Trials {
 public:
  Trials(const RayManifest& manifest, const Config& config, const Neighbours& neighbours,
         const std::vector<Finding>& findings, size_t bytes)
      : manifest_(&manifest),
        config_(&config),
        neighbours_(&neighbours),
        left_(findings.empty() ? 0 : bytes / bytes_in_memory(*manifest.root)) {
    for (const Finding& finding : findings) known_.insert(identity_of(finding));
  }

  // Extends the fix until it leaves only the other findings that there were before.
  void complete(const Finding& finding, Fix& fix) {
    constexpr int kMostSteps = 8;
    for (int step = 0; step < kMostSteps && left_ > 0; ++step) {
      --left_;
      const std::vector<Finding> after = findings_after(fix);
      const auto caused = std::ranges::find_if(after, [&](const Finding& one) {
        return !known_.contains(identity_of(one)) || identity_of(one) == identity_of(finding);
      });
      if (caused == after.end()) return;
      fix.extend(caused->fixes.front());
    }
  }

 private:
  std::vector<Finding> findings_after(const Fix& fix) const {
    Json copy = *manifest_->root;
    const auto found = decode(copy, [&](const Json&) {
      apply_fix(fix, copy);
      return run_rules(manifest_->spec == nullptr
                           ? decode_ray_manifest(manifest_->kind, copy)
                           : decode_ray_manifest(manifest_->kind, copy, manifest_->spec_path),
                       *config_, *neighbours_);
    });
    return found.value_or(std::vector<Finding>());
  }

  const RayManifest* manifest_;
  const Config* config_;
  const Neighbours* neighbours_;
  size_t left_;
  std::set<std::string> known_;
};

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

std::vector<Finding> check_manifest(const RayManifest& manifest, const Config& config,
                                    const Neighbours& neighbours, size_t trial_bytes) {
  std::vector<Finding> findings = run_rules(manifest, config, neighbours);
  std::ranges::stable_sort(findings, {}, &Finding::line);
  Trials trials(manifest, config, neighbours, findings, trial_bytes);
  for (Finding& finding : findings) {
    for (Fix& fix : finding.fixes) trials.complete(finding, fix);
    finding.fix = describe_fixes(finding.fixes, manifest, finding.group);
  }
  return findings;
}

}  // namespace rayberth
