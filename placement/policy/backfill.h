#pragma once

#include "placement/policy/eviction.h"
#include "placement/policy/order.h"

// Reserved room, and who may use it.
namespace rayberth {

// What a waiting gang will need of one node.
struct ReservedRoom {
  std::string node_name;
  Amounts amounts;
  Amounts kept;  // The part of the node's free room that was kept for it when it was last looked at.
};

// What a reservation waits for, and what follows from that.
struct ReservationTerms {
  Preemptor preemptor;            // A pod that it could preempt may borrow its room.
  std::set<std::string> awaited;  // The UIDs of the pods whose end it waits for.
  Time starts_by;                 // If every one of those keeps to its limit.
  // When those are expected to have ended that were there before it began to reserve. The later ones do not
  // count, or one wrong guess would make room for the next.
  Time expected_start;
  Strings neighbours;  // The UIDs of pods that it must be near, which no other job may evict meanwhile.
};

// Room that is kept for a waiting gang as it comes free. Unlike an assumed pod's, it is not there yet.
struct Reservation : ReservationTerms {
  enum class Stage : uint8_t {
    kReserving,  // It waits for pods to end, and moves when others would end sooner.
    kDryRun,     // Its victims' evictions are being tried, and its members vetted.
    kClosing,    // Its nodes are being closed to other schedulers.
    kEvicting,   // It stays where it is, and lends its room to nobody who would have to be evicted.
  };

  std::string member;  // A UID, by which its gang is found, however often that is formed anew.
  QueueKey key;
  std::vector<ReservedRoom> rooms;  // In order of name.
  Stage stage = Stage::kReserving;
  std::map<std::string, EvictionCause> victims;  // By UID.
  std::set<std::string> to_evict;                // Those whose eviction has yet to be accepted.
  std::set<std::string> untried;    // The victims, members and workloads whose dry run has yet to pass.
  std::set<std::string> requeued;   // The IDs of the workloads whose victims go by a requeue.
  bool is_kube_schedulers = false;  // The round is a single pod's preemption, which we have only allowed.
  Time expires = Time::max();

  // By these its gang is found again when its pods are replaced. They are empty for a pod of no workload.
  std::string job_id;
  std::string workload_id;
  std::string set_name;
  Time vacant_since = Time::max();  // Since when it has stood for a gang that is not all there.

  bool is_vacant() const { return vacant_since != Time::max(); }
  bool evicts() const { return stage != Stage::kReserving; }
  // Null if it has none there.
  const ReservedRoom* room_on(std::string_view node_name) const;
};

// Whether the gang may take the room by its place in the order, and whether by backfill.
bool is_ahead(const QueueEntry& gang, const Reservation& reservation, Time now);
bool may_backfill(const QueueEntry& gang, const Reservation& reservation, const Cluster& cluster, Time now);

// When a bound pod will be out of the preemptor's way. A job never waits for itself.
End end_for(const PodState& pod, const Preemptor& preemptor, const Cluster& cluster, Time now);

}  // namespace rayberth
