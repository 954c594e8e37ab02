#pragma once

#include "advisor/ray_manifest.h"
#include "placement/workload/settings.h"
#include "webhook/flavor_mutation.h"

namespace rayberth {

// Marks the templates of a cluster that starts whole, and gives worker groups their labels for Ray's
// autoscaler. `manifest` is the editor's document, decoded; its pointers into the document are not used here,
// and are not valid afterwards. `old` is null on CREATE.
//
// Labels must survive every update exactly as they are, or the spec changes under a running cluster. So they
// are derived again only for a group that is new or whose constraints have changed.
void mutate_ray_manifest(Editor& editor, const RayManifest& manifest, const RayManifest* old,
                         const Config& config);

bool is_of_a_ray_service(const ObjectMeta& cluster);
// Whether a RayCluster that lacks its labels is given them on an update. That of a RayService is, if it asks
// for them: KubeRay compares the service with a hash that it recorded, and not with the cluster's spec.
bool takes_labels_while_running(const RayManifest& manifest);

// The first mistyped annotation that `old` does not have too.
std::optional<Error> new_mistake(const RayManifest& manifest, const RayManifest* old);

// The whole RayCluster hook. An object that we cannot read is let through unchanged, with a warning.
Verdict review_ray_cluster(AdmissionRequest& request, const Config& config, const NodeSurvey& survey = {});

}  // namespace rayberth
