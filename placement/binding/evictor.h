#pragma once

#include "placement/binding/binder.h"
#include "placement/binding/evictions.h"
#include "placement/binding/vacancy_notes.h"

namespace rayberth {

// Commits the plans whose room is not free yet: it reserves that room, and takes any victims through a round.
// Their evictions are all tried as dry runs, and the members vetted. If nothing is refused, the nodes are
// closed to other schedulers, and only then are the evictions sent.
class Evictor {
 public:
  // All must outlive it.
  Evictor(Cluster& cluster, Queue& queue, Reservations& reservations, Taints& taints, const Binder& binder,
          Nominator& nominator, Announcer& announcer, Effects& effects)
      : cluster_(&cluster),
        queue_(&queue),
        reservations_(&reservations),
        taints_(&taints),
        binder_(&binder),
        nominator_(&nominator),
        announcer_(&announcer),
        effects_(&effects),
        evictions_(cluster, effects),
        vacancy_notes_(cluster, effects) {}

  void commit(const Gang& gang, const Plan& plan, Time now);
  // For a single pod. kube-scheduler is about to delete the candidate's victims, so there are no dry runs.
  void commit(const Gang& gang, const Plan& plan, const Candidate& candidate, Time now);
  // Tells of a plan's victims, and leaves them be.
  void withhold(const Gang& gang, const Plan& plan, Time now);
  void forget(const std::string& uid) { evictions_.forget(uid); }
  void commit_drain(const Plan& plan, Time now) { evictions_.drain(plan, now); }
  // Puts a round from before a review back, if it is still of use. If not, its gang backs off.
  void carry_on(Reservation round, Time now);

  void take(const EvictResult& result, Time now);
  void take(const SuspendResult& result, Time now);
  void take(const VetResult& result, Time now);
  void take(const VolumesFound& found);
  void take(const CloseResult& result, Time now);

  // Sends the evictions that are due. Has the nodes closed that are being cleared, and all others opened.
  void run(Time now);
  Time next_deadline() const { return std::min(taints_->next_deadline(), evictions_.next_deadline()); }
  // Writes the reserved nodes on their gangs' first members, where they have changed.
  void publish();
  // For a new leader, and for one that no longer leads.
  void resume();
  void clear();

  // It rises whenever a round goes a step further, or fails.
  uint64_t revision() const { return revision_; }
  const Evictions& evictions() const { return evictions_; }

 private:
  void evict(const Reservation& round, const std::string& uid, Time now);
  void suspend(const Reservation& round, bool dry_run);
  // The UIDs of those that have yet to go.
  Strings victims_of(const Reservation& round, const std::string& workload_id) const;
  void spare(Reservation& round, const Strings& uids, const std::string& refusal, Time now);
  bool has_room_coming(const Reservation& round, Time now) const;
  bool is_still_right(const Reservation& round, Time now) const;
  bool is_ruled_out(const Reservation& round, const Gang& gang) const;
  void close_if_tried(Reservation& round, Time now);
  void close_nodes(Time now);
  void evict_if_closed(Reservation& round, Time now);
  void call_off(Reservation& round, const std::string& refusal, Time now);

  Cluster* cluster_;
  Queue* queue_;
  Reservations* reservations_;
  Taints* taints_;
  const Binder* binder_;
  Nominator* nominator_;
  Announcer* announcer_;
  Effects* effects_;
  Evictions evictions_;
  VacancyNotes vacancy_notes_;
  StringMap published_;  // By member.
  uint64_t published_revision_ = 0;
  uint64_t revision_ = 0;
};

}  // namespace rayberth
