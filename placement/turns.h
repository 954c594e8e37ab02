#pragma once

#include "placement/binding/binder.h"
#include "placement/binding/probe.h"

namespace rayberth {

// Work is counted in nodes looked at, each of which takes about this long.
inline constexpr auto kTimeForANode = std::chrono::nanoseconds(250);

// Gives each active gang its turn: it is granted room that is free now, or learns why there is none.
class Turns {
 public:
  // All must outlive it.
  Turns(const Snapshot& view, Queue& queue, Scorer& scorer, Binder& binder, Probe& probe,
        Nominator& nominator, Announcer& announcer)
      : view_(&view),
        queue_(&queue),
        scorer_(&scorer),
        binder_(&binder),
        probe_(&probe),
        nominator_(&nominator),
        announcer_(&announcer) {}

  // Activates the unschedulable gangs that the changes may have helped.
  void wake(const Cluster::Changes& changes, Time now);
  // The queue's gangs must be formed. Returns the work that it took, in nodes looked at.
  int64_t take(const Gang& gang, Time now);

  // It rises whenever a gang that may reserve or evict has a new reason.
  uint64_t revision() const { return revision_; }
  uint64_t backfills() const { return backfills_; }

 private:
  // Says whether the gang is to be planned.
  bool is_ready(const Gang& gang, Time now);
  int64_t plan(const Gang& gang, bool shares_diagnosis, Time now);
  void announce_diagnosis(const Gang& gang, Time now);

  const Snapshot* view_;
  Queue* queue_;
  Scorer* scorer_;
  Binder* binder_;
  Probe* probe_;
  Nominator* nominator_;
  Announcer* announcer_;
  uint64_t batches_ = 0;  // Of changes.
  uint64_t revision_ = 0;
  uint64_t backfills_ = 0;
};

}  // namespace rayberth
