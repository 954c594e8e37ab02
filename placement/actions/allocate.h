#pragma once

#include "placement/actions/proposal.h"

namespace rayberth {

// Finds a waiting gang room that is free now, or says why there is none. The gang's shape must have the
// reservations that it keeps off. It is valid until the cluster next changes.
class Allocation {
 public:
  Allocation(const Snapshot& view, const Gang& gang, Time now);

  const GangRequest& request() const { return proposal_.needs; }
  // It needs no prices.
  bool fits() { return !plan_gang(proposal_.needs, proposal_.draft, nullptr).empty(); }
  std::optional<Plan> plan();
  std::optional<Plan> plan_on(const Nodes& nodes) { return plan_for(proposal_.needs, nodes); }
  // The same on the nodes that kube-scheduler and the API server have not ruled out.
  std::optional<Plan> plan_by_verdicts();
  // For a gang that does not fit.
  Diagnosis diagnose();

 private:
  std::optional<Plan> plan_for(const GangRequest& request, const Nodes& among);

  const Snapshot* view_;
  const Gang* gang_;
  Time now_;
  Proposal proposal_;
  size_t unreserved_;  // The draft's mark before reserved room was taken out.
};

}  // namespace rayberth
