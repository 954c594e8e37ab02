#pragma once

#include "webhook/placement_mutation.h"

// Pods that are not Ray's. They get a place in the queue, and nothing else.
namespace rayberth {

// Whether such a pod, which is `object` decoded, is ours to change. Throws BadValue.
bool is_taken(const Json& object, const Pod& pod, const PlacementSettings& settings);

// Edits one that is, as mutate_pod() does Ray's.
Result<std::vector<Notice>> mutate_other_pod(Editor& editor, Pod pod, const OwnerRules& owner,
                                             const Config& config);

}  // namespace rayberth
