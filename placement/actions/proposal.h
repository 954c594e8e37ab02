#pragma once

#include "placement/actions/plan.h"

namespace rayberth {

// Some pods of one workload, as the planner needs them.
struct Proposal {
  GangRequest needs;
  Strings uids;  // In the order of a plan's nodes.
  Draft draft;   // The room of those that are assumed counts as free room in it.
};

Proposal propose(const Snapshot& view, const std::string& workload_id, const std::vector<Part>& parts);
// The same for a gang in the queue, which may be a single pod.
Proposal propose(const Snapshot& view, const Gang& gang);

// The room that there is for a pod. kube-scheduler keeps room for nominated pods of at least its priority,
// and would not let it have that. The pods of `own` do not count.
Draft draft_for(const Snapshot& view, const PodNeeds& pod, const std::vector<Part>& own);

// Those groups of the workload at the size of their spec, as if none of their pods were placed. With
// `with_leader`, they are all of it. It has no sets if they are too many pods, or their shape is not known.
GangRequest gang_anew(const Snapshot& view, const std::string& workload_id, const Strings& group_keys,
                      bool with_leader);

// The gangs that will follow the workload's leader: those of its groups that are not among `parts`.
GangRequest gangs_behind(const Snapshot& view, const std::string& workload_id,
                         const std::vector<Part>& parts);

// Closes the nodes that a job with these pending pods would outlast.
void keep_off_maintenance(const Snapshot& view, const Strings& uids, GangRequest& needs);

}  // namespace rayberth
