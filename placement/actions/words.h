#pragma once

#include "placement/actions/plan.h"

// How Events name things.
namespace rayberth {

// Of a pending pod, such as "job ml/tune". A pod that has no owner is a job itself.
std::string name_of_job(const Cluster& cluster, const std::string& uid);
// The planner speaks of gangs, so a single pod's reasons have words of their own.
struct SingleReason {
  Refusal refusal;
  std::string text;
};
SingleReason why_single_waits(const Reason& reason);
// Such as "3 nodes (a, b, c)".
std::string name_nodes(const std::set<std::string>& names);

}  // namespace rayberth
