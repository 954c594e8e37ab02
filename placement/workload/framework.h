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
  ParentJob (*decode_parent)(const Json& object, const PlacementSettings& settings);
  // The two writes of a requeue, as merge patches that apply only to this very version of the parent job. The
  // first throws if the job can no longer be requeued, and is null if it has been sent already.
  Json (*suspend)(const Json& object, const Requeue& requeue, const PlacementSettings& settings);
  Resumption (*resume)(const Json& object);
};

// Under this name we write to jobs, and know our own writes again.
inline constexpr std::string_view kFieldManager = "rayberth-queue";

std::span<const Framework> frameworks();
// There must be one.
const Framework& framework_of(const ObjectRef& parent_job);

// `pod` is `object`, decoded. These throw BadValue.
PodNeeds decode_needs(const Json& object, const Pod& pod);
inline PodNeeds decode_pod_needs(const Json& object) {
  return decode_needs(object, decode_pod(object));
}

}  // namespace rayberth
