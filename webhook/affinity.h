#pragma once

#include "document/editor.h"
#include "kube/api/pod.h"
#include "labels/annotations.h"
#include "labels/settings.h"

namespace rayberth {

// A pod's rules in the labels that node autoscalers understand, since they never call an extender.
struct CompiledRules {
  // A node must match one term of each entry.
  std::vector<std::vector<Term>> conditions;
  std::vector<Taint> tolerated;  // An empty value stands for any.
  // The annotations that the conditions do not fully express.
  Strings left_to_extender;
};

CompiledRules compile_rules(const Directives& directives, const LabelSettings& settings);

// To the spec of a pod or a template, for the taints that `present` does not tolerate.
void add_tolerations(Editor& editor, const Path& spec, const std::vector<Toleration>& present,
                     const std::vector<Taint>& taints);

}  // namespace rayberth
