#pragma once

#include "placement/binding/binder.h"
#include "placement/plan/redirect.h"

namespace rayberth {

// Answers filter calls for pods in the queue. kube-scheduler has the last word on a node, and knows of
// volumes and of affinity between pods. So a plan is mended wherever its offer disagrees.
class Filter {
 public:
  // All must outlive it.
  Filter(const Snapshot& view, Queue& queue, Reservations& reservations, Scorer& scorer, Binder& binder,
         Nominator& nominator)
      : view_(&view),
        queue_(&queue),
        reservations_(&reservations),
        scorer_(&scorer),
        redirector_(scorer),
        binder_(&binder),
        nominator_(&nominator) {}

  // For a pod whose Binding may have taken effect: the same node again, or none.
  Decision answer_pinned(const FilterCall& call);
  // For a member of a granted gang.
  FilterAnswer answer_member(const FilterCall& call, Time now);
  // Assumes the pod if the answer is one node. If a much better node lies outside a sample, the pod is
  // redirected: refused, assumed on that node, and nominated for it.
  Decision answer_single(const FilterCall& call, Time now);
  // Takes back the node that a single pod had, now that kube-scheduler has given up on it.
  void begin_again(const std::string& uid, Time now);
  // kube-scheduler retries a refused pod only on events that it knows of, or after five minutes. An assumed
  // pod that is forgotten wakes nobody, and our cache can learn of an event just after the retry that it
  // caused.
  void wake_refused(const Cluster::Changes& changes);

 private:
  Decision accept(const std::string& uid);
  Decision mend(const FilterCall& call, const Gang& gang, Time now);
  bool move(const FilterCall& call, const Gang& gang, const std::vector<Part>& parts, Time now);
  bool has_stale_nominee(const NodeState& node) const;

  const Snapshot* view_;
  Queue* queue_;
  Reservations* reservations_;
  Scorer* scorer_;
  Redirector redirector_;
  Binder* binder_;
  Nominator* nominator_;
};

}  // namespace rayberth
