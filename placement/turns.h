#pragma once

#include "placement/binding/binder.h"
#include "placement/binding/probe.h"
#include "placement/ration.h"

namespace rayberth {

// Work is counted in nodes looked at, each of which takes about this long.
inline constexpr auto kTimeForANode = std::chrono::nanoseconds(250);

// Gives each active gang its turn: it is granted room that is free now, or learns why there is none.
class Turns {
 public:
  // All must outlive it.
  Turns(const Snapshot& view, Queue& queue, Reservations& reservations, Scorer& scorer, Binder& binder,
        Probe& probe, Nominator& nominator, Announcer& announcer)
      : view_(&view),
        queue_(&queue),
        reservations_(&reservations),
        scorer_(&scorer),
        binder_(&binder),
        probe_(&probe),
        nominator_(&nominator),
        announcer_(&announcer) {}

  // Activates the unschedulable gangs that the changes may have helped.
  void wake(const Cluster::Changes& changes, Time now);
  // The same for the tenant's maxGpus, if it has one.
  void wake(const std::string& tenant);
  // Activates all that are unschedulable, when that is due.
  void retry(Time now);
  Time next_retry() const { return next_retry_; }

  struct Turn {
    int64_t work = 0;         // In nodes looked at.
    bool is_put_off = false;  // It has room but was not to be granted it, and is still active.
  };
  // The queue's gangs must be formed.
  Turn take(const Gang& gang, bool may_be_granted, Time now);

  // As if the gang had failed a plan, and room had come free since.
  void assume_it_has_waited(const Gang& gang, Time now);

  // It rises whenever a plan has failed for a new reason.
  uint64_t revision() const { return revision_; }
  // For a forecast, and null after it. A gang that it leaves no plan for is kNotPlannedYet.
  void ration(Ration* ration) { ration_ = ration; }

 private:
  // Says whether the gang is to be planned.
  bool is_ready(const Gang& gang, Time now);
  Turn plan(const Gang& gang, bool shares_diagnosis, bool may_be_granted, Time now);
  std::optional<Plan> plan_on_shortlist(Allocation& allocation);
  void announce_diagnosis(const Gang& gang, Time now);

  const Snapshot* view_;
  Queue* queue_;
  Reservations* reservations_;
  Scorer* scorer_;
  Binder* binder_;
  Probe* probe_;
  Nominator* nominator_;
  Announcer* announcer_;
  Ration* ration_ = nullptr;
  Time next_retry_ = Time::max();
  uint64_t batches_ = 0;  // Of changes.
  uint64_t revision_ = 0;
};

}  // namespace rayberth
