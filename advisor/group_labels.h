#pragma once

#include "advisor/ray_manifest.h"
#include "labels/annotations.h"
#include "labels/location.h"
#include "placement/workload/settings.h"

// Ray's autoscaler reads only a worker group's top-level `labels`, so that is where they have to be.
namespace rayberth {

// Those of its template. None if one of them is wrong.
Directives directives_of(const RayGroup& group);

// What holds on each of the group's nodes: what its template pins, or its rayberth annotations demand.
Location location_of(const RayGroup& group, const LabelSettings& settings);

// The same for one node label; empty if the template leaves a choice.
std::string demanded_value(const RayGroup& group, const std::string& key, const LabelSettings& settings);

bool wants_group_labels(const RayManifest& manifest, const Config& config);

// The group's labels that we added earlier, as its template records.
StringMap recorded_labels(const RayGroup& group);

// The labels that the group should have from us. Keys that the user sets are left out.
StringMap derive_group_labels(const RayGroup& group, const StringMap& ours, const LabelSettings& settings);

// Why the group cannot be given labels; empty when it can.
std::string_view obstacle_to_labels(const RayGroup& group);
inline constexpr std::string_view kRecreateObstacle =
    "under upgradeStrategy Recreate, losing them while the webhook is down would replace every pod";

// The group's labels once the webhook has seen the manifest created.
StringMap labels_after_admission(const RayManifest& manifest, const RayGroup& group, const Config& config);

}  // namespace rayberth
