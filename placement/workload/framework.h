#pragma once

#include <span>

#include "placement/workload/workload.h"

namespace rayberth {

// An adapter: it tells the engine of one framework's objects. Its functions may throw BadValue.
struct Framework {
  std::string_view workload_kind;
  std::string_view parent_kind;  // Empty if it has no ParentJob.
  // Says which workload and set the pod is in, if it is this framework's. `rules` is null where it has none.
  void (*adopt)(const Pod& pod, const Directives* rules, PodNeeds& needs);
  Workload (*decode_workload)(const Json& object, const PlacementSettings& settings);
  ParentJob (*decode_parent)(const Json& object);
};

std::span<const Framework> frameworks();

// `pod` is `object`, decoded. These throw BadValue.
PodNeeds decode_needs(const Json& object, const Pod& pod);
inline PodNeeds decode_pod_needs(const Json& object) {
  return decode_needs(object, decode_pod(object));
}

}  // namespace rayberth
