#pragma once

#include "placement/actions/move.h"
#include "placement/binding/facts.h"

// All that the Scheduler asks to have done.
namespace rayberth {

// Update the pod, so that kube-scheduler tries it again.
struct Wake {
  PodRef pod;
  // The node for kube-scheduler to try first. Empty withdraws a nomination, and nothing leaves it as it is.
  std::optional<std::string> nomination;
  bool tolerate = false;  // First have it tolerate closed nodes.
};

// Remove our scheduling gate, after any earlier Wake of the pod.
struct LiftGate {
  PodRef pod;
  std::optional<ZonePin> pin;  // To add to its node affinity first, which can be done only while it is gated.
};

// Send the Binding, and report a BindResult.
struct Bind {
  BindCall call;
  bool dry_run = false;
};

struct AnswerBind {
  enum class Result : uint8_t { kBound, kRefused, kFailed };

  uint64_t ticket = 0;
  Result result = Result::kRefused;
  std::string error;
};

// Ask the Eviction API to remove the pod, and report an EvictResult.
struct Evict {
  PodRef pod;
  bool dry_run = false;
  std::string_view failure_finalizer;  // To take off first, and to put back if the pod stays.
};

// Before anyone is evicted for the pending pod: have it tolerate closed nodes, find out where its volumes can
// be used, and try its Binding as a dry run. Report a VetResult.
struct Vet {
  PodRef pod;
  std::string node_name;  // Empty if no Binding is to be tried.
};

// Find out where the pending pod's volumes can be used, and report a VolumesFound.
struct FindVolumes {
  PodRef pod;
};

// Set one of our annotations on the pod. An empty value removes it.
struct Annotate {
  PodRef pod;
  std::string_view key;
  std::string value;
};

// The same on a workload or a parent job. Nothing is done for one that has no UID.
struct AnnotateJob {
  ObjectRef object;
  std::string_view key;
  std::string value;
};

// Suspend the parent job and mark it as ours to resume, in one write. Report a SuspendResult.
struct Suspend {
  ObjectRef job;
  std::string workload_id;
  Requeue requeue;
  bool dry_run = false;
};

// Take our mark off the parent job, and resume it unless its owner wishes otherwise. Report a ResumeResult.
struct Resume {
  ObjectRef job;
};

// Put our taint on the node, and report a CloseResult.
struct CloseNode {
  std::string node_name;
  Time until;
};

struct OpenNode {
  std::string node_name;
};

// Raise a warning Event.
struct Warn {
  PodRef pod;
  std::string reason;
  std::string message;
};

// Raise an Event on the object that a user made, if it has a UID.
struct JobEvent {
  ObjectRef object;
  std::string reason;
  std::string message;
  std::string occasion;  // Events that agree in all of these are one.
  bool is_warning = true;

  bool operator==(const JobEvent&) const = default;
};

using Effect = std::variant<Wake, LiftGate, Bind, AnswerBind, Evict, Vet, FindVolumes, Annotate, AnnotateJob,
                            Suspend, Resume, CloseNode, OpenNode, Warn, JobEvent>;
using Effects = std::vector<Effect>;

}  // namespace rayberth
