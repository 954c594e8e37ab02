#pragma once

#include "advisor/checks.h"
#include "advisor/ray_resources.h"
#include "labels/annotations.h"

namespace rayberth {

// More would help nobody, and each takes a kilobyte.
inline constexpr size_t kMostFindings = 1000;

// What a rule is given for one group, and where it reports.
struct Inspection {
  const RayManifest& manifest;
  const Config& config;
  const Neighbours& neighbours;
  const std::vector<Offer>& offers;  // In the order of the groups.
  const RayGroup& group;
  const Offer& offer;
  std::string_view rule;
  std::vector<Finding>& findings;
  bool names_group = true;

  // A rule about the groups together runs for the first, and reports through this.
  bool is_first() const { return &group == manifest.groups.data(); }
  Inspection of_group(size_t index) const {
    return {manifest, config, neighbours, offers, manifest.groups[index], offers[index], rule, findings};
  }
  // For a finding about the object itself.
  Inspection of_object() const {
    return {manifest, config, neighbours, offers, group, offer, rule, findings, false};
  }

  bool is_full() const { return findings.size() >= kMostFindings; }
  Fix declare(const RayResources& amounts) const {
    return rayberth::declare(manifest, group, offer, amounts);
  }

  // `at` gives the line. Where it is absent, the group does.
  template <std::same_as<Fix>... Fixes>
  void report(const Json& at, std::string problem, std::string consequence, Fix fix, Fixes... others) const {
    if (is_full()) return;
    Finding& finding = findings.emplace_back(rule, names_group ? group.name : "",
                                             at.line() > 0 ? at.line() : group.json->line(),
                                             std::move(problem), std::move(consequence));
    finding.fixes.push_back(std::move(fix));
    (finding.fixes.push_back(std::move(others)), ...);
  }
};

inline Fix fix_by(Edit edit, std::string remark = "") {
  return {{std::move(edit)}, std::move(remark)};
}

// start_checks.cc
// The container that runs Ray, by all appearances. KubeRay takes it to be the first.
size_t apparent_ray_container(const RayGroup& group);
void check_sidecar_first(const Inspection& inspection);
void check_own_ray_start(const Inspection& inspection);
void check_start_values(const Inspection& inspection);
void check_resources_quoting(const Inspection& inspection);

// resource_checks.cc
void check_head_runs_tasks(const Inspection& inspection);
void check_gpus_undeclared(const Inspection& inspection);
void check_gpus_above_limit(const Inspection& inspection);
void check_cpus_above_limit(const Inspection& inspection);
void check_resource_name(const Inspection& inspection);

// autoscaler_checks.cc
// Why Ray's autoscaler cannot read the manifest; empty if it can.
std::string autoscaler_failure(const RayManifest& manifest, const std::vector<Offer>& offers);
void check_autoscaler_no_cpu(const Inspection& inspection);
void check_autoscaler_fails(const Inspection& inspection);
void check_mig_not_counted(const Inspection& inspection);
void check_accelerator_not_counted(const Inspection& inspection);
void check_never_scales(const Inspection& inspection);

// spec_checks.cc
void check_resources_twice(const Inspection& inspection);
void check_label_twice(const Inspection& inspection);
void check_invalid_spec(const Inspection& inspection);

// gang_checks.cc
GroupRules cluster_rules(const Inspection& inspection);
void check_gang_size(const Inspection& inspection);
void check_gang_refused(const Inspection& inspection);
void check_rules_contradict(const Inspection& inspection);

// label_checks.cc
void check_start_params_labels(const Inspection& inspection);
void check_label_key(const Inspection& inspection);
void check_label_value(const Inspection& inspection);
void check_label_contradiction(const Inspection& inspection);
void check_autoscaler_labels_skipped(const Inspection& inspection);

// annotation_checks.cc
inline constexpr std::string_view kBadAnnotation = "bad-annotation";
const Json& submitter_annotations(const RayManifest& manifest);
Path submitter_annotations_path();
void check_cluster_annotations(const RayManifest& manifest, std::vector<Finding>& findings);
void check_template_annotations(const Inspection& inspection);

// eviction_checks.cc
void check_cannot_requeue(const Inspection& inspection);
void check_move_fails_job(const Inspection& inspection);

// effect_checks.cc
bool requires_domain(const RayGroup& group);
void check_no_effect(const Inspection& inspection);

}  // namespace rayberth
