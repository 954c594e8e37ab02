#pragma once

#include "placement/actions/allocate.h"
#include "placement/binding/nominator.h"

namespace rayberth {

// After kube-scheduler has ruled out a planned node, the same plan would only fail again. So each member is
// woken while the gang holds nothing, its offer shows which nodes it may have, and the next plan keeps to
// those.
class Probe {
 public:
  // All must outlive it.
  Probe(const Snapshot& view, Queue& queue, Nominator& nominator)
      : view_(&view), queue_(&queue), nominator_(&nominator) {}

  bool has_doubts(const Gang& gang) const;
  // For a waiting gang that would fit but for those doubts: a plan that heeds them, or none yet.
  std::optional<Plan> plan(const Gang& gang, Allocation& allocation, Time now);
  // The gang does not fit in any case, and the answers will be old by the time that it does. But it waits for
  // no node that they have ruled out.
  void postpone(const Gang& gang, Time now);
  // A node that has changed may be of use after all.
  void take(const NodeChanged& change);
  // Learns from a filter call for a member that waits.
  void note_offer(const FilterCall& call);
  // What kube-scheduler says of a member that it offers no node; empty if there is none.
  std::string objection_to(const Gang& gang) const;

 private:
  void ask(const Gang& gang, Time now);
  bool awaits_answers(const Gang& gang) const;
  Nodes with_room_for(const PodNeeds& pod) const;

  const Snapshot* view_;
  Queue* queue_;
  Nominator* nominator_;
  std::set<std::string> remembering_;  // The UIDs of pods that may have useless nodes.
};

}  // namespace rayberth
