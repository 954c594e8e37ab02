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

// The `max-runtime` that the templates in a RayCluster's spec have now, in seconds, by the group's name.
using TemplateLimits = std::map<std::string, uint32_t, std::less<>>;

// These throw BadValue. A limit that is absent or mistyped is 0.
uint32_t decode_max_runtime(const Json& metadata);
TemplateLimits decode_template_limits(const Json& cluster_spec);

// All that the engine knows of a RayCluster.
struct RayClusterNeeds {
  std::string name;
  std::string job;       // What its user submitted, such as `rayjob/tune` or `raycluster/tune`.
  GroupRules rules;      // Of the whole cluster. With `gang`, it starts whole.
  std::string bad_rule;  // What is wrong with those annotations.
  Tenure tenure;
  TemplateLimits template_limits;
  std::string job_uid;     // Of the RayJob that owns it, as scoped_uid() has it.
  bool has_ended = false;  // It is suspended, or is being deleted.
  bool by_kueue = false;
  bool outlives_head = false;  // Its workers carry on under a new head, by GCS fault tolerance.
  bool gets_new_head = true;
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
