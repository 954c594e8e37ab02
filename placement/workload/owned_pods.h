#pragma once

#include "placement/workload/framework.h"

// The adapter for the pods of any other controller, such as a Deployment's. They are one set, and no gang.
namespace rayberth {

void adopt_owned_pod(const Pod& pod, const Directives* rules, PodNeeds& needs);

inline constexpr Framework kOwnedPods{.adopt = adopt_owned_pod};

}  // namespace rayberth
