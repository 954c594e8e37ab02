#pragma once

#include "placement/cluster/cluster.h"

namespace rayberth {

// Room promised to a pod that the watch has not yet shown bound.
struct Reservation {
  enum class Stage : uint8_t {
    kCharged,  // Filter has answered with this node.
    kHeld,     // It is planned for a member of a gang.
    kArrived,  // That member's bind request waits at the barrier.
    kBinding,  // The Binding may be sent, or has been.
  };

  const NodeState* node = nullptr;
  Amounts amounts;
  Stage stage = Stage::kCharged;
  Time expires;
  uint64_t hold = 0;  // While it is held or has arrived.
};

// The reservations of one gang, which end together.
struct Hold {
  std::string group_key;
  std::string namespace_name;
  Strings members;
  size_t arrived = 0;
  Time expires;
};

// Every promise made, in one place, so that no room is given twice. Each shows in its node's free room.
class Ledger {
 public:
  // `cluster` must outlive it.
  explicit Ledger(Cluster& cluster) : cluster_(&cluster) {}

  const Reservation* find(const std::string& uid) const;
  const std::unordered_map<std::string, Reservation>& reservations() const { return reservations_; }
  const std::map<uint64_t, Hold>& holds() const { return holds_; }

  // Replaces the pod's earlier reservation, which must not be part of a hold.
  void reserve(const std::string& uid, Reservation reservation);
  // `bound_to` is the node on which the pod now takes room as a bound pod, if any.
  void release(const std::string& uid, const NodeState* bound_to = nullptr);
  // Releases the charges and bindings whose time is up, and counts them.
  size_t expire(Time now);

  // `nodes` and `requests` are in the order of the members.
  void open_hold(Hold hold, const Nodes& nodes, const std::vector<Amounts>& requests);
  // Says whether every member of this pod's hold has now arrived.
  bool arrive(const std::string& uid);
  // Each ends a hold: the first lets all its members bind, the second releases them.
  void complete_hold(uint64_t id, Time expires);
  void cancel_hold(uint64_t id);

 private:
  Cluster* cluster_;
  std::unordered_map<std::string, Reservation> reservations_;
  std::map<uint64_t, Hold> holds_;
  uint64_t last_hold_ = 0;
};

}  // namespace rayberth
