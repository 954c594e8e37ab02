#pragma once

#include "advisor/checks.h"

namespace rayberth {

// More would help nobody, and each takes a kilobyte.
inline constexpr size_t kMostFindings = 1000;

// What a rule is given for one group, and where it reports.
struct Inspection {
  const RayManifest& manifest;
  const RayGroup& group;
  const Config& config;
  std::string_view rule;
  std::vector<Finding>& findings;

  // `at` gives the line. Where it is absent, the group does.
  void report(const Json& at, std::string problem, std::string consequence, std::string fix) const {
    if (findings.size() >= kMostFindings) return;
    findings.push_back({rule, group.name, at.line() > 0 ? at.line() : group.json->line(), std::move(problem),
                        std::move(consequence), std::move(fix)});
  }
};

// resource_checks.cc
void check_head_runs_tasks(const Inspection& inspection);
void check_gpus_undeclared(const Inspection& inspection);
void check_gpus_above_limit(const Inspection& inspection);
void check_cpus_above_limit(const Inspection& inspection);
void check_mig_not_counted(const Inspection& inspection);
void check_resource_name(const Inspection& inspection);
void check_resources_quoting(const Inspection& inspection);

// gang_checks.cc
void check_gang_size(const Inspection& inspection);

// label_checks.cc
void check_start_params_labels(const Inspection& inspection);
void check_label_key(const Inspection& inspection);
void check_label_value(const Inspection& inspection);
void check_label_contradiction(const Inspection& inspection);
void check_autoscaler_labels_skipped(const Inspection& inspection);
void check_template_annotations(const Inspection& inspection);

}  // namespace rayberth
