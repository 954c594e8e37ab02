#pragma once

#include "kube/api/selector.h"
#include "kube/api/timestamp.h"

namespace rayberth {

// One term of a pod's soft node affinity.
struct Preference {
  int weight = 0;
  Term term;

  bool operator==(const Preference&) const = default;
};

// What a pod asks of its scheduler, besides resources and required node affinity.
struct Scheduling {
  int32_t priority = 0;
  bool never_preempts = false;
  bool has_preferences = false;  // Soft affinity, anti-affinity or spread, of any kind.
  std::vector<Preference> preferences;
  // Node label keys over whose values pods like this one would rather be spread.
  Strings spread_keys;
  bool has_claims = false;  // For devices that have not been counted into its request.
  bool is_choosy = false;   // Only kube-scheduler can tell whether one of its claims can be met.
  // Two pods like this one cannot be counted on to share a node.
  bool one_per_node = false;
  // A rule that ties pods like this one to each other in any other way, in a few words.
  std::string mutual_rule;

  bool operator==(const Scheduling&) const = default;
};

Scheduling decode_scheduling(const Json& pod);

// Every message that kube-scheduler gets from us starts with this.
inline constexpr std::string_view kMessagePrefix = "rayberth: ";

// What a scheduler says of a pod that it finds unschedulable.
enum class SchedulerVerdict : uint8_t {
  kNone,
  kOurs,      // It offered some nodes, and we refused them.
  kNoRoom,    // Some node lacks room.
  kTainted,   // Every node is ruled out otherwise, and some for a taint.
  kRuledOut,  // The same with no taint.
  kError,     // As while the extender is down.
};

constexpr bool is_for_lack_of_room(SchedulerVerdict verdict) {
  return verdict == SchedulerVerdict::kOurs || verdict == SchedulerVerdict::kNoRoom;
}
constexpr bool is_for_other_obstacle(SchedulerVerdict verdict) {
  return verdict == SchedulerVerdict::kTainted || verdict == SchedulerVerdict::kRuledOut;
}
// Whether the scheduler has tried the pod and had no node to offer us.
constexpr bool is_schedulers_own(SchedulerVerdict verdict) {
  return verdict != SchedulerVerdict::kNone && verdict != SchedulerVerdict::kOurs;
}

// How far the kubelet has come with a pod.
enum class Startup : uint8_t {
  kStarted,    // Or one of its init containers runs, or it does not say.
  kUnseen,     // The kubelet has said nothing of it.
  kCreating,   // It mounts volumes or pulls an image, which nothing shows the progress of.
  kNoImage,    // These three are errors, after each of which the kubelet tries again.
  kBadConfig,  // Such as a Secret that is missing.
  kInitFails,
};

// What a PodDisruptionBudget goes by. A pod that does not say is taken to be ready.
enum class Readiness : uint8_t { kReady, kUnready, kPending };

// How far a pod's scheduler has come with it. A time that is not given is the epoch.
struct Progress {
  std::chrono::system_clock::time_point created;
  std::chrono::system_clock::time_point bound;
  std::chrono::system_clock::time_point started;  // By the kubelet.
  std::chrono::system_clock::time_point gone_by;  // The end of its grace, once it is being deleted.
  std::string nominated_node;
  std::string refusal;  // The scheduler's last message, while it finds the pod unschedulable.
  SchedulerVerdict verdict = SchedulerVerdict::kNone;
  Startup startup = Startup::kStarted;

  Readiness readiness = Readiness::kReady;

  // Sets `refusal` and `verdict`.
  void note_refusal(std::string message);
};

Progress decode_progress(const Json& pod);

// The epoch for an absent one.
std::chrono::system_clock::time_point decode_time(const Json& value);
// Such as `activeDeadlineSeconds`. At most some 30 years, so that a time plus this is still a time.
uint32_t decode_seconds(const Json& value, int64_t if_absent = 0);

}  // namespace rayberth
