#pragma once

#include "document/editor.h"
#include "labels/stamp.h"
#include "webhook/owner_rules.h"

namespace rayberth {

// A pod of kube-system, or one that belongs to its node. The registration leaves out our own namespace too.
bool is_of_the_system(const Pod& pod);

// Under placement.allGpuPods. What a claim is for shows only in other objects, so any counts. `pod` is
// `object`, decoded. Throws BadValue.
bool is_taken_for_its_gpus(const Json& object, const Pod& pod, const PlacementSettings& settings);

// Compiles a pod's rules into its node affinity, sends it to our scheduler if it or its RayCluster has opted
// in, and gates it if it is in a gang. `pod` is the editor's document, decoded; its constraint and scheduler
// are kept in step. A pod in another scheduler's gang gets only the affinity.
//
// Affinity is only ever added to. Taking a requirement back would need a record of which are ours, and a pod
// could forge that to shed one that another webhook imposed.
void mutate_placement(Editor& editor, Pod& pod, const Directives& directives, const OwnerRules& owner,
                      const Config& config);

// For a pod with a rule that neither its affinity nor its scheduler enforces.
std::optional<Notice> unenforced_rules(const Pod& pod, const OwnerRules& owner, const Config& config);

}  // namespace rayberth
