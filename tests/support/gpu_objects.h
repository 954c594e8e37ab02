#pragma once

#include "tests/support/objects.h"

namespace rayberth {

// `labels` is `k=v,k=v`.
Json gpu_node(const std::string& name, int gpus, const std::string& labels = "", int cores = 64);

// A Ray worker with one core. `rules` is `k=v;k=v`, each key without `rayberth.io/`.
Json gpu_pod(const std::string& name, int gpus, const std::string& rules = "", std::string_view extra = "{}");

// A RayCluster with one worker group, `main`. `group` and `spec` are merged in.
Json ray_cluster(const std::string& name, std::string_view group, std::string_view spec = "{}");

// The pod, as one of that RayCluster's. With `replica`, of that multi-host replica.
Json owned_by(const Json& cluster, Json pod, const std::string& replica = "");
Json head_of(const Json& cluster, const std::string& node_name);

// A worker group whose template is that of gpu_pod().
Json worker_group(const std::string& name, int replicas, int gpus, const std::string& rules = "");
// A RayCluster with a head and templates. `rules` are for its own annotations.
Json whole_cluster(const std::string& name, const std::string& rules, Json::Array groups, int head_gpus = 0);
// What KubeRay would create from its templates: `NAME-head`, then `NAME-GROUP-worker-0` and so on.
std::vector<Json> pods_of(const Json& cluster, std::string_view extra = "{}");

// A pod's or a job's `ownerReferences`. An owner that has no UID goes by its name.
Json controlled_by(const Json& owner);

// It is named `high`.
Json high_priority_class();

}  // namespace rayberth
