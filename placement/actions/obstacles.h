#pragma once

#include "placement/actions/proposal.h"
#include "placement/plan/affinity_check.h"

// What could keep a gang off a node even when the pods in its way have gone.
namespace rayberth {

// The pods of other gangs that are assumed, or have a node that is being cleared.
std::vector<Newcomer> newcomers_beside(const Snapshot& view, const Gang& gang);

// Whether another scheduler has a pod waiting that would take the freed room before `pod` does.
bool has_intruder(const Snapshot& view, const PodShape& pod, const NodeState& node);

// Whether kube-scheduler has ruled out nodes that had room for the gang.
bool is_doubted(const Snapshot& view, const Gang& gang);

struct Obstacles {
  bool are_its_own = false;  // Another gang of its shape need not have them.
  bool are_known = true;     // If not, kube-scheduler may rule out any node.
};

// Closes the sets in `needs` off from the nodes that have an intruder, or that are of no use to the gang for
// its volumes or after a refusal. What affinity explains is left to `affinity`.
Obstacles bar_obstructed_nodes(const Snapshot& view, const Gang& gang, const AffinityCheck& affinity,
                               GangRequest& needs);

// Closes the sets in `needs` off from the nodes that it is of no use to wait for: by its volumes, by what
// kube-scheduler has ruled out, and by affinity to pods. Says whether that has closed any.
bool bar_for_waiting(const Snapshot& view, const Gang& gang, GangRequest& needs, Time now);

// Whether it has tried every member and found that some node lacks room. Only it knows of some obstacles,
// such as a missing volume, so nobody is evicted until then.
bool is_tried(const Snapshot& view, const Gang& gang);
// Whether it has found something other than room wrong with a member.
bool has_other_obstacle(const Snapshot& view, const Gang& gang);

// Bars the nodes that a job has evicted for, where a member's volumes are not: to try those would only make
// that job evict again.
void bar_cleared_nodes(const Snapshot& view, Proposal& proposal);

}  // namespace rayberth
