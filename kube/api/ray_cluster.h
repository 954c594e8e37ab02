#pragma once

#include "kube/api/meta.h"

namespace rayberth {

// A worker group's size, in replicas of `hosts` pods each.
struct GroupSize {
  int64_t replicas = 0;  // Within the two bounds, as KubeRay reads it.
  int64_t min_replicas = 0;
  int64_t max_replicas = 0;
  int64_t hosts = 1;

  bool operator==(const GroupSize&) const = default;
};

// A group without maxReplicas has this many.
inline constexpr int64_t kUnboundedReplicas = INT32_MAX;

GroupSize decode_group_size(const Json& worker_group);

}  // namespace rayberth
