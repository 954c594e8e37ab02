#pragma once

#include "advisor/fit.h"

// What `fit` prints.
namespace rayberth {

Json encode_resources(const RayResources& resources);
// `count` is how many tasks are submitted at once.
Json encode_fit(const Fit& fit, std::optional<int64_t> count);
std::string format_fit(const Fit& fit, std::optional<int64_t> count);

}  // namespace rayberth
