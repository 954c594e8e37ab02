#pragma once

#include "placement/binding/nominator.h"

namespace rayberth {

// Tells users of their pending pods, in Events on those and on their jobs, and in the message that
// kube-scheduler shows.
class Announcer {
 public:
  // All must outlive it.
  Announcer(const Cluster& cluster, Queue& queue, Nominator& nominator, Effects& effects)
      : cluster_(&cluster), queue_(&queue), nominator_(&nominator), effects_(&effects) {}

  // Records why a waiting gang has no room, and makes that known. `remark` goes only in the Events, and so
  // may change.
  void announce(const Gang& gang, const Reason& reason, const std::string& remark, Time now);
  void warn(const std::string& uid, std::string reason, std::string message);
  // On the gang's first few members, and on its job.
  void warn(const Gang& gang, const GangEvent& event);
  // Unless the last from that source for this gang had the same reason.
  void warn_once(const Gang& gang, std::string_view source, const GangEvent& event);
  // Call it when one of the queue's pods is seen bound.
  void note_bound(const std::string& workload_id, const std::string& uid);
  void take(const WorkloadChanged& change);
  void clear() { told_.clear(); }
  // These two are for a preference that names a label which no node has. `node` is where the pod goes.
  void warn_of_unknown_keys(const Gang& gang, const GangRequest& needs);
  void warn_of_unknown_spread(const std::string& uid, const NodeState& node);

 private:
  // What a workload's job has last been told.
  struct Told {
    Time single_waits;
    bool has_started = false;
    std::string misplaced;
  };

  void tell_job(const std::string& uid, const GangEvent& event);
  void tell_of_single(const Gang& gang, Time now);
  void raise_events(const Gang& gang, const std::string& remark, Time now);

  const Cluster* cluster_;
  Queue* queue_;
  Nominator* nominator_;
  Effects* effects_;
  std::unordered_map<std::string, Told> told_;
};

// Whether the gang's reason has lasted, and is not just a step on its way.
bool has_settled(const Gang& gang, Time now);

}  // namespace rayberth
