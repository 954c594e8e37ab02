#pragma once

#include "placement/workload/framework.h"

// A parent job that has `spec.suspend`, and how it is requeued by that. These throw BadValue.
namespace rayberth {

// Under this name we write to jobs, and know our own writes again.
inline constexpr std::string_view kFieldManager = "rayberth-queue";

// A limit that is absent or mistyped is 0.
uint32_t decode_max_runtime(const Json& metadata);
bool wants_requeue(const ObjectMeta& job, const PlacementSettings& settings);

// What the job's controller says of it.
enum class JobStage : uint8_t {
  kActive,
  kStopped,  // It has given up this attempt.
  kEnding,   // The work is over, though a suspension would still be acted on.
  kEnded,
};

// All that such jobs say alike. `meta` is that of `object`.
ParentJob decode_suspendable(const Json& object, const ObjectMeta& meta, JobStage stage);

// The two writes of a requeue, as merge patches that apply only to this very version of the parent job. The
// first throws if the job can no longer be requeued, and is null if it has been sent already.
Json suspension_patch(const Framework& framework, const Json& object, const Requeue& requeue,
                      const PlacementSettings& settings);
Resumption resumption_of(const Framework& framework, const Json& object);

}  // namespace rayberth
