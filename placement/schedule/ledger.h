#pragma once

#include "placement/cluster/cluster.h"

namespace rayberth {

// Room kept for a pod that the watch has not yet shown bound.
struct Promise {
  enum class Stage : uint8_t {
    kPlanned,     // kube-scheduler has yet to come for it.
    kAnswered,    // Filter has answered with the node.
    kRehearsing,  // The bind call is open, and its Binding is being tried as a dry run.
    kArrived,     // The call waits at the barrier for the rest of the gang.
    kSent,        // The Binding is on its way.
    kLanded,      // The API server has accepted it.
  };

  const NodeState* const node;
  const Amounts amounts;
  Stage stage = Stage::kPlanned;
  bool in_hold = false;  // It falls with the rest of its gang.
  Time unsure_until;     // Until then, a Binding that was sent may still show in the watch.

  // The pod may be on the node already, so it must not be given another.
  bool is_pinned(Time now) const { return stage == Stage::kSent || now < unsure_until; }
};

// Every promise, in one place, so that no room is given twice. Each shows in its node's free room.
class Ledger {
 public:
  // `cluster` must outlive it.
  explicit Ledger(Cluster& cluster) : cluster_(&cluster) {}

  Promise* find(const std::string& uid);
  const Promise* find(const std::string& uid) const;
  const std::unordered_map<std::string, Promise>& promises() const { return promises_; }
  // Where the pod is bound or promised; null if neither.
  const NodeState* place_of(const std::string& uid, const PodState& pod) const;

  // Replaces the pod's earlier promise.
  Promise& promise(const PodNeeds& pod, const NodeState& node);
  // `bound_to` is the node on which the pod now takes room as a bound pod, if any.
  void release(const std::string& uid, const NodeState* bound_to = nullptr);

 private:
  Cluster* cluster_;
  std::unordered_map<std::string, Promise> promises_;
};

}  // namespace rayberth
