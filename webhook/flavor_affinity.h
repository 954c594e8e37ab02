#pragma once

#include <set>

#include "labels/annotations.h"
#include "labels/settings.h"

namespace rayberth {

// Each combination of values that some node has for these keys.
using NodeSurvey = std::function<std::set<StringMap>(const Strings& keys)>;

// Requirements that fail every Kueue flavor with a label that contradicts the rules, and no node that meets
// them.
//
// Kueue drops what a term says of keys that the flavor lacks, and takes a term that is then empty for a
// match. So these are one term, with no alternatives. `survey` can be empty.
Term compile_for_flavors(const NodeRules& rules, const LabelSettings& settings, const NodeSurvey& survey);

}  // namespace rayberth
