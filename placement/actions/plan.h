#pragma once

#include "placement/plan/gang_plan.h"
#include "placement/queue/reservations.h"

namespace rayberth {

// What an action may look at. It changes none of it.
struct Snapshot {
  const Cluster& cluster;
  const Queue& queue;
  const Reservations& reservations;
  const Scorer& scorer;
  const FairShare& fair_share;
  const RunTimes& run_times;
};

struct Placement {
  std::string uid;  // Empty for a pod that has yet to be created.
  const NodeState* node = nullptr;
  Amounts request;
};

// What an action would have done. It is valid until the cluster next changes.
struct Plan {
  std::vector<Placement> placements;
  PodEntries victims;  // With any that are on their way out already, and in the way.
  EvictionCause cause = EvictionCause::kPriority;  // That stands for any rule of the preemptor's.
  ReservationTerms terms;                          // Where the room is not free yet.
  std::set<std::string> requeued;                  // The IDs of the workloads whose victims go by a requeue.
};

// `uids` and `nodes` are in the order of the request's members. The last have no UID if they are
// yet to be created.
inline std::vector<Placement> placements_of(const GangRequest& gang, const Strings& uids,
                                            const Nodes& nodes) {
  std::vector<Placement> all;
  for (const PodSetRequest& set : gang.sets) {
    for (const PodRequest& member : set.members)
      all.emplace_back(all.size() < uids.size() ? uids[all.size()] : "", nodes[all.size()],
                       member.pod->request);
  }
  return all;
}

inline Nodes nodes_of(const Plan& plan) {
  Nodes nodes;
  std::ranges::transform(plan.placements, std::back_inserter(nodes), &Placement::node);
  return nodes;
}

}  // namespace rayberth
