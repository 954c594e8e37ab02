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

using Effect = std::variant<Wake, LiftGate, Bind, AnswerBind, Evict, Vet, FindVolumes, Annotate, CloseNode,
                            OpenNode, Warn>;
using Effects = std::vector<Effect>;

}  // namespace rayberth
