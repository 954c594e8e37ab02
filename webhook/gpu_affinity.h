#pragma once

#include "labels/annotations.h"
#include "labels/settings.h"

namespace rayberth {

// Adds conditions, as in CompiledRules, that every node of the provider's meets if it passes the rules on the
// GPU's model and memory. Says whether they express the whole rule on the model.
bool compile_gpu_rules(const NodeRules& rules, const LabelSettings& settings,
                       std::vector<std::vector<Term>>& conditions);

}  // namespace rayberth
