#pragma once

#include "placement/actions/plan.h"
#include "placement/plan/redirect.h"
#include "placement/plan/single.h"

// A pod that is in no gang but its own is placed when kube-scheduler asks, on the nodes that it offers.
namespace rayberth {

// Where the pod would go.
Decision decide_single(const Snapshot& view, const PodNeeds& pod, const Nodes& offered);

// The same without the room that is reserved for others. Another node is tried first where a Binding was
// refused.
Decision decide_in_turn(const Snapshot& view, const Gang& gang, const Nodes& offered, Time now);
// Whether kube-scheduler's own scores choose among the nodes that we allow.
bool leaves_choice_open(const Cluster& cluster, const PodNeeds& pod);

// Whether the offer is a sample, outside which there may be a node that is worth a second cycle. A pod is
// redirected once at most, since kube-scheduler may have a reason of its own against that node.
bool may_be_redirected(const Snapshot& view, const PodNeeds& pod, const Nodes& offered,
                       const NodeState& chosen, const Redirector& redirector);
// That node, or null.
const NodeState* better_node(const Snapshot& view, const PodNeeds& pod, const Nodes& offered,
                             const NodeState& chosen, Redirector& redirector, Time now);

}  // namespace rayberth
