#pragma once

#include "placement/schedule/proposal.h"

// After kube-scheduler has ruled out a planned node, the same plan would only fail again. So each member is
// woken while the gang holds nothing, its offer shows which nodes it may have, and the next plan keeps to
// those.
namespace rayberth {

bool has_doubts(const Books& books, const Gang& gang);

// For a waiting gang that would fit but for those doubts: a plan that heeds them, or none yet.
Nodes plan_around_doubts(Books& books, Gang& gang, Proposal& proposal, Time now);

// The gang does not fit in any case, and the answers will be old by the time that it does.
void postpone_survey(Books& books, const Gang& gang);

// Learns from a filter call for a member that waits.
void note_offer(Books& books, const FilterCall& call);

// What kube-scheduler says of a member that it offers no node; empty if there is none.
std::string objection_of_kube_scheduler(const Books& books, const Gang& gang);

}  // namespace rayberth
