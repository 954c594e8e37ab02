#pragma once

#include "advisor/ray_manifest.h"
#include "webhook/admission.h"
#include "webhook/flavor_affinity.h"

// Kueue picks a flavor from a job's templates, before there is a pod to put our rules on.
namespace rayberth {

// Writes the rules into the templates of an object that Kueue manages. `manifest` and `old` are as for
// mutate_ray_manifest(), and so is the care that an update leaves a group with the same rules as it was.
void steer_flavors(Editor& editor, const RayManifest& manifest, const RayManifest* old,
                   const LabelSettings& settings, const NodeSurvey& survey);

// Takes them off a pod again, which gets its rules in the form that node autoscalers understand.
void remove_flavor_rules(Editor& editor, Pod& pod);

// The whole hook for a RayJob or RayService. An object that we cannot read is let through unchanged.
Verdict review_cluster_owner(AdmissionRequest& request, const LabelSettings& settings,
                             const NodeSurvey& survey);

}  // namespace rayberth
