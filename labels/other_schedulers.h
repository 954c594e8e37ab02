#pragma once

#include "kube/api/pod.h"

// The marks by which other schedulers claim a pod.
namespace rayberth {

// Kueue's topology-aware scheduling chooses the pod's nodes itself. Any other pod of Kueue's is ours to place
// once Kueue has admitted it.
bool is_placed_by_kueue(const Pod& pod);

// Of a pod, a RayCluster or a RayJob: whether Kueue admits it, and so decides whom it may preempt.
bool is_managed_by_kueue(const ObjectMeta& meta);

// The label or annotation that puts the pod in another scheduler's gang; empty if there is none.
std::string_view gang_key_of(const Pod& pod);

// By such a key, or by Kubernetes' own field in the pod's `spec`.
bool is_in_another_gang(const Pod& pod, const Json& spec);

}  // namespace rayberth
