#pragma once

#include "placement/plan/affinity_check.h"
#include "placement/schedule/books.h"

// What could keep a gang off a node even when its victims have gone.
namespace rayberth {

// The pods of other gangs that have a promise, or a node that is being cleared.
std::vector<Newcomer> newcomers_beside(const Books& books, const Gang& gang);

// Whether another scheduler has a pod waiting that would take the freed room before `pod` does.
bool has_intruder(const Books& books, const PodShape& pod, const NodeState& node);

// Whether kube-scheduler has ruled out nodes that had room for the gang.
bool is_doubted(const Books& books, const Gang& gang);

struct Obstacles {
  bool are_its_own = false;  // Another gang of its shape need not have them.
  bool are_known = true;     // If not, kube-scheduler may rule out any node.
};

// Closes the sets in `needs` off from the nodes that have an intruder, or that are of no use to the gang for
// its volumes or after a refusal. What affinity explains is left to `affinity`.
Obstacles bar_obstructed_nodes(const Books& books, const Gang& gang, const AffinityCheck& affinity,
                               GangRequest& needs);

}  // namespace rayberth
