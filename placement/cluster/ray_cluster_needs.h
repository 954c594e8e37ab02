#pragma once

#include "kube/api/ray_cluster.h"
#include "placement/cluster/pod_needs.h"

namespace rayberth {

struct WorkerGroup {
  GroupSize size;
  bool opted_out = false;
  // From its template, for as long as it has no pod. Kept only where a gang rule covers the group.
  std::optional<PodShape> shape;
  std::vector<ClaimRef> claims;  // Which `shape` does not count.

  bool operator==(const WorkerGroup&) const = default;
};

// All that the engine knows of a RayCluster.
struct RayClusterNeeds {
  GroupRules rules;      // Of the whole cluster. With `gang`, it starts whole.
  std::string bad_rule;  // What is wrong with those annotations.
  Tenure tenure;
  std::string job_uid;  // Of the RayJob that owns it.
  bool autoscaling = false;
  std::chrono::seconds move_after{};
  bool head_opted_out = false;
  WorkerGroup head;  // Its shape is kept only where the cluster has a required domain.
  std::map<std::string, WorkerGroup, std::less<>> groups;

  bool operator==(const RayClusterNeeds&) const = default;
};

// Throws BadValue.
RayClusterNeeds decode_ray_cluster_needs(const Json& object, bool gang_by_default);

}  // namespace rayberth
