#pragma once

#include "placement/binding/evictor.h"
#include "placement/turns.h"

namespace rayberth {

// Goes down the queue and decides anew which gangs evict and which reserve, as docs/queue.md describes. It
// leaves the evictions that are under way as they are.
class Reviewer {
 public:
  // All must outlive it.
  Reviewer(const Snapshot& view, Cluster& cluster, Queue& queue, Reservations& reservations, Evictor& evictor,
           Nominator& nominator, Announcer& announcer, const Turns& turns)
      : view_(&view),
        cluster_(&cluster),
        queue_(&queue),
        reservations_(&reservations),
        evictor_(&evictor),
        nominator_(&nominator),
        announcer_(&announcer),
        turns_(&turns) {}

  void take(const ClusterEvent& event);
  void take(const Cluster::Changes& changes) { in_doubt_ |= !changes.empty(); }
  void note_new_order() { in_doubt_ = true; }
  // Whether anything has happened since the last review that may change its outcome.
  bool has_news() const { return in_doubt_ || revision_ != evictor_->revision() + turns_->revision(); }
  // When it will be due, and when it has rested enough.
  Time due() const { return has_news() || is_unfinished_ ? Time() : again_; }
  Time rests_until() const { return rests_until_; }
  // Has the next review come at once.
  void hurry() {
    in_doubt_ = true;
    rests_until_ = {};
  }
  // Whether a gang that has just had its turn may reserve or evict, and no review has seen that yet.
  bool is_next(const Gang& gang, Time now) const;

  // Returns the work that it took, in nodes and pods looked at.
  int64_t review(Time now);
  bool is_unfinished() const { return is_unfinished_; }

 private:
  void consider(const Gang& gang, const Walk& walk, Time now);
  void reopen(Review& review);

  const Snapshot* view_;
  Cluster* cluster_;
  Queue* queue_;
  Reservations* reservations_;
  Evictor* evictor_;
  Nominator* nominator_;
  Announcer* announcer_;
  const Turns* turns_;
  bool in_doubt_ = false;
  bool is_unfinished_ = false;  // The last review has left searches to the next.
  // The last review did not know how long assumed pods will run, or a gang may need a pod that is to come.
  bool turns_on_new_pods_ = false;
  uint64_t revision_ = 0;
  uint64_t serial_ = 1;
  Time again_ = Time::max();
  Time next_release_ = Time::max();  // When time alone makes victims of more pods.
  Time rests_until_;
};

}  // namespace rayberth
