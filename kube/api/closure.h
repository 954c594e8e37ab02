#pragma once

#include "kube/api/pod.h"
#include "kube/api/timestamp.h"

// A node on which a job is evicting is closed to other schedulers by a taint, which the job's pods are made
// to tolerate. The taint's value is its expiry, in seconds since the epoch.
namespace rayberth {

inline constexpr std::string_view kClosedTaint = "rayberth.io/clearing";

inline Taint closed_taint() {
  return {std::string(kClosedTaint), "", "NoSchedule"};
}

// These give a merge patch for that version of the object alone, or null if it needs none. They throw
// BadValue.

// Without `until`, it opens the node.
Json closure_patch(const Json& node, std::optional<std::chrono::system_clock::time_point> until);
Json toleration_patch(const Json& pod);

}  // namespace rayberth
