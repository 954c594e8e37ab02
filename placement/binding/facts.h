#pragma once

#include <variant>

#include "placement/cluster/devices.h"
#include "placement/plan/single.h"
#include "placement/policy/candidates.h"
#include "placement/tenancy/history.h"
#include "placement/workload/framework.h"

// All that the Scheduler is told.
namespace rayberth {

// From the watches.
struct NodeSeen {
  Node node;
};
struct PodSeen {
  PodNeeds pod;
};
struct WorkloadSeen {
  std::string uid;
  Workload workload;
  std::optional<ParentJob> job;  // If it is its own.
};
struct ParentJobSeen {
  std::string uid;
  ParentJob job;
};
// An Event says that the cloud is taking the node back.
struct InterruptionSeen {
  std::string node_name;
  Time time;
};
// A pod that has failed.
struct RejectionSeen {
  PodRef pod;
  std::string node_name;
  std::string reason;  // Empty unless its kubelet rejected it for something that can be the node's fault.
};
struct BudgetSeen {
  std::string uid;
  Budget budget;
};
struct NamespaceSeen {
  std::string name;
  std::string tenant;  // Empty if it names none.
};
// A leader has no use for it, since it knows more.
struct HistorySeen {
  History history;
};
struct DevicesSeen {
  std::string key;
  DeviceObject object;
};
struct Gone {
  Kind kind;
  std::string
      key;  // A node's or namespace's name, a device_object_key(), an owner's scoped_uid(), or else a UID.
};
// Every object of the kind has been seen.
struct Synced {
  Kind kind;
};

// Whether our kube-scheduler leads, and the watches are synced. Until then nothing is assumed.
struct Leading {
  bool leading = false;
};

// kube-scheduler's bind verb. An AnswerBind with the same ticket follows, sooner or later.
struct BindCall {
  uint64_t ticket = 0;  // Not 0, and never used twice.
  PodRef pod;
  std::string node_name;
};

// What came of a Bind.
struct BindResult {
  enum class Outcome : uint8_t {
    kAccepted,
    kRefused,
    kUnknown,  // The pod may be bound, now or soon.
  };

  BindCall call;
  bool dry_run = false;
  Outcome outcome = Outcome::kUnknown;
  std::string message;
};

// What came of an Evict. A pod that was gone already counts as evicted.
struct EvictResult {
  std::string uid;
  bool dry_run = false;
  std::string refusal;  // Empty if it was accepted.
};

struct SuspendResult {
  std::string workload_id;
  bool dry_run = false;
  std::string refusal;  // Empty if it was accepted.
};

struct ResumeResult {
  ObjectRef job;
  Resumption::Outcome outcome = Resumption::Outcome::kNothing;
  std::string refusal;  // Empty if it was accepted.
};

// What came of a Vet.
struct VetResult {
  std::string uid;
  std::string refusal;                  // Empty if nothing stands in the pod's way.
  std::vector<NodeConstraint> volumes;  // For each of its volumes that cannot be used everywhere.
};

struct VolumesFound {
  std::string uid;
  std::vector<NodeConstraint> volumes;
};

// What came of a CloseNode.
struct CloseResult {
  std::string node_name;
  std::string refusal;  // Empty if the node is closed.
};

// A Wake or LiftGate could not be carried out.
struct PatchLost {
  std::string uid;
};

using Fact =
    std::variant<NodeSeen, PodSeen, WorkloadSeen, ParentJobSeen, InterruptionSeen, RejectionSeen, BudgetSeen,
                 NamespaceSeen, HistorySeen, DevicesSeen, Gone, Synced, Leading, BindCall, BindResult,
                 EvictResult, SuspendResult, ResumeResult, VetResult, VolumesFound, CloseResult, PatchLost>;

// The calls that are answered at once. In `offered`, null stands for a node that is not known.
struct FilterCall {
  const PodNeeds& pod;
  const Nodes& offered;
};
struct PrioritizeCall {
  const PodNeeds& pod;
  const Nodes& offered;
};
struct PreemptCall {
  const PodNeeds& pod;
  const std::vector<Candidate>& candidates;
};

struct FilterAnswer : Decision {
  Time gathered_at;  // While members of the pod's gang are missing: when the last one came.
  bool of_gang = false;
  bool opens_hold = false;  // It is the first member of a held gang to get its node.
};

}  // namespace rayberth
