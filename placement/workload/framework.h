#pragma once

#include <span>

#include "placement/workload/workload.h"

namespace rayberth {

// An adapter: it tells the engine of one framework's objects. Its functions may throw BadValue, and are null
// where it has no such object.
struct Framework {
  // Says which workload and set the pod is in, if it is this framework's. `rules` is null where it has none.
  void (*adopt)(const Pod& pod, const Directives* rules, PodNeeds& needs) = nullptr;
  std::string_view workload_kind;
  Workload (*decode_workload)(const Json& object, const PlacementSettings& settings) = nullptr;
  // Whether the engine is better off not knowing of that workload.
  bool (*is_of_no_use)(const Json& object) = nullptr;
  std::string_view parent_kind;  // That of the workload, if one object is both.
  ParentJob (*decode_parent)(const Json& object, const PlacementSettings& settings) = nullptr;
  // The name of the workload that the parent job runs now. Empty if that is not known.
  std::string (*attempt_of)(const Json& object) = nullptr;
};

// The first that adopts a pod has it.
std::span<const Framework> frameworks();
// There must be one.
const Framework& framework_of(const ObjectRef& parent_job);

// `pod` is `object`, decoded. These throw BadValue.
PodNeeds decode_needs(const Json& object, const Pod& pod);
inline PodNeeds decode_pod_needs(const Json& object) {
  return decode_needs(object, decode_pod(object));
}

}  // namespace rayberth
