#pragma once

#include <variant>

#include "placement/workload/pod.h"

// What a change in the cluster yields.
namespace rayberth {

// It was added, changed or removed, or devices on it were taken.
struct NodeChanged {
  std::string name;
  bool begins_to_evict = false;  // It has just shown a sign on which we evict its pods.
};

struct PodPending {
  std::string uid;
  bool is_respecified = false;  // It is new, or asks for something else.
  Progress before;
};

// The claims of a pending pod count differently.
struct PodRecounted {
  std::string uid;
  bool had_gpus = false;
};

// It was bound or resized, is being deleted, or has gone.
struct PodSettled {
  std::string uid;
  std::string workload_id;
  std::string node_name;  // Empty if it has gone, or was never bound.
  bool is_newly_bound = false;
  bool deleting = false;
  bool has_gone = false;
};

// Its labels or its owner were edited, and so it is of another set or replica.
struct PodRegrouped {
  std::string old_workload_id;
  std::string workload_id;
};

// Or its parent job has.
struct WorkloadChanged {
  std::string id;
};

// It is another tenant's now.
struct NamespaceChanged {
  std::string name;
};

struct ParentJobChanged {
  std::string id;
};

// Something that only tells who may be evicted, or when room comes free: a budget, a limit, an intruder.
struct OutlookChanged {};

using ClusterEvent = std::variant<NodeChanged, PodPending, PodRecounted, PodSettled, PodRegrouped,
                                  WorkloadChanged, ParentJobChanged, NamespaceChanged, OutlookChanged>;
using ClusterEvents = std::vector<ClusterEvent>;

// For std::visit.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace rayberth
