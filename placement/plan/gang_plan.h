#pragma once

#include "placement/plan/pod_set.h"

namespace rayberth {

// A worker group at the size that an autoscaler may bring it to.
struct Growth {
  const PodShape* pod = nullptr;
  int64_t pods = 0;
};

// Pods that are placed all together or not at all.
struct GangRequest {
  std::vector<PodSetRequest> sets;
  Togetherness whole;          // The workload's own rules, within which each set's hold.
  std::vector<Growth> growth;  // For the choice of the workload's domain.
  std::vector<std::shared_ptr<const PodShape>> shapes;  // Those that the sets point to, and no pod has.

  int64_t size() const;
};

// A node for each member, set after set; none when no placement was found. The draft is left as it was.
//
// For one set, a placement is found whenever one exists. Several are placed one after another, in a few
// different orders.
Nodes plan_gang(const GangRequest& gang, Draft& draft, const Scorer* scorer);
// The same on some of the nodes.
Nodes plan_gang(const GangRequest& gang, const Nodes& nodes, Draft& draft, const Scorer* scorer);

// What the members ask of each node in the plan.
std::map<const NodeState*, Amounts> requests_by_node(const GangRequest& gang, const Nodes& plan);

// Puts the members in the draft, as `plan` has them.
void add_gang(const GangRequest& gang, const Nodes& plan, Draft& draft);

}  // namespace rayberth
