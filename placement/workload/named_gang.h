#pragma once

#include "placement/workload/framework.h"

// The adapter for pods that share a rayberth.io/gang-name, whoever made them.
namespace rayberth {

inline constexpr std::string_view kNoGangSize =
    "annotation rayberth.io/gang-name needs rayberth.io/gang-size, the number of pods that start together";

void adopt_named_pod(const Pod& pod, const Directives* rules, PodNeeds& needs);

inline constexpr Framework kNamedGang{.adopt = adopt_named_pod};

}  // namespace rayberth
