#pragma once

#include "document/editor.h"
#include "labels/stamp.h"
#include "placement/workload/settings.h"

namespace rayberth {

// Gives the container at `at` a preStop hook that drains for `time` and then does what its own hook did, and
// adds `time` to the pod's grace period. What an earlier pass did is taken back first, so 0 restores the pod.
// Returns the status annotations, which it leaves to the caller to write.
Result<StringMap> mutate_drain(Editor& editor, const Path& at, std::chrono::seconds time);

// For a pod whose own hook stood in the way, going by its status annotations.
std::optional<Notice> missing_drain(const StringMap& annotations);

}  // namespace rayberth
