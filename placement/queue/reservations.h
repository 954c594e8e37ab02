#pragma once

#include "placement/policy/backfill.h"
#include "placement/queue/queue.h"

namespace rayberth {

// Every reservation, and the room that each keeps from the queue's other gangs.
class Reservations {
 public:
  // Both must outlive it.
  Reservations(const Cluster& cluster, const Queue& queue) : cluster_(&cluster), queue_(&queue) {}

  const std::vector<Reservation>& all() const { return all_; }
  // Null if it has none.
  const Reservation* of(const Gang& gang) const;

  // What is to come free on the node by the time that the reservation starts, less what earlier evictions
  // there are for.
  Amounts coming_free(const Reservation& reservation, const NodeState& node, Time now) const;
  // The part of the node's free room that the reservation needs as well.
  Amounts kept_by(const Reservation& reservation, const ReservedRoom& room, Time now) const;
  // Those whose room the gang may not use.
  ReservationSet against(const Gang& gang, Time now) const;
  // Takes the room that those keep out of the draft.
  void keep_off(const ReservationSet& some, Draft& draft, Time now) const;
  // The same for one who evicts, and so could take the room that is yet to come free as well.
  void keep_off_wholly(const ReservationSet& some, Draft& draft) const;
  // How many had kept the room that this pod has just been bound to.
  int64_t count_intrusions(const PodState& pod) const;

  // It takes the place of its member's earlier one.
  void put(Reservation reservation, Time now);
  std::vector<Reservation> take_all();
  // Whoever edits one leaves its member as it is.
  std::span<Reservation> edit() { return all_; }
  // Before the gang is assumed on these nodes. Unless it `is_new`, it has been counted.
  void note_granted(const Gang& gang, const Nodes& nodes, bool is_new, Time now);
  // It rises whenever they may have changed.
  uint64_t revision() const { return revision_; }
  uint64_t backfills() const { return backfills_; }
  // After the queue has been sorted.
  void update_keys();
  void note_freed(const std::set<std::string>& node_names, Time now);

 private:
  void update_key(Reservation& reservation) const;
  Amounts still_wanted(const Reservation& reservation, const ReservedRoom& room) const;

  const Cluster* cluster_;
  const Queue* queue_;
  std::vector<Reservation> all_;
  std::unordered_map<std::string, size_t> places_;  // In `all_`, by member.
  uint64_t revision_ = 0;
  uint64_t backfills_ = 0;
};

inline bool contains(const ReservationSet& some, size_t place) {
  return place < some.size() && some[place];
}

}  // namespace rayberth
