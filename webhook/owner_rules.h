#pragma once

#include "kube/api/pod.h"
#include "labels/annotations.h"
#include "placement/workload/settings.h"

namespace rayberth {

// What a RayCluster means for its pods, beyond their own annotations.
struct OwnerRules {
  GroupRules whole;              // With `gang`, the cluster starts whole.
  bool has_gang_groups = false;  // Its head must leave them room.
  bool has_limit = false;        // It declares rayberth.io/max-runtime, which counts only in our queue.
  // Not of the RayCluster, but of the moment: so many pods wait already that even a single one gets a gate.
  bool behind_backlog = false;
};

// Throws BadValue.
OwnerRules decode_owner_rules(const Json& ray_cluster, const Config& config);

// For a pod whose RayCluster is not at hand: by the mark from its template, or else by the default.
OwnerRules assumed_owner_rules(const Pod& pod, const Config& config);

}  // namespace rayberth
