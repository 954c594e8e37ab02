#pragma once

#include "kube/api/pod.h"
#include "labels/annotations.h"
#include "placement/settings.h"

namespace rayberth {

// What a RayCluster means for its pods, beyond their own annotations.
struct OwnerRules {
  GroupRules whole;              // With `gang`, the cluster starts whole.
  bool has_gang_groups = false;  // Its head must leave them room.
};

// Throws BadValue.
OwnerRules decode_owner_rules(const Json& ray_cluster, const Config& config);

// For a pod whose RayCluster is not at hand: by the mark from its template, or else by the default.
OwnerRules assumed_owner_rules(const Pod& pod, const Config& config);

}  // namespace rayberth
