#pragma once

#include "placement/actions/plan.h"

// Evicts pods from a node that is going away, so that they drain in time.
namespace rayberth {

// Whether the pod finishes its work before it stops.
inline bool drains(const PodState& pod, const Config& config) {
  return pod.lifetime.drain == Lifetime::Drain::kYes ||
         (pod.lifetime.drain == Lifetime::Drain::kByDefault && config.drain.default_time.count() > 0);
}

// Whether it asked for a drain, and its node's provider cannot be relied on to evict it.
inline bool must_leave(const PodState& pod, const Config& config) {
  const Sign::Evicts evicts = pod.node->evicts;
  return !pod.deleting && config.placement.may_evict() &&
         config.placement.eviction.allows_victims_in(pod.traits->namespace_name) && drains(pod, config) &&
         (evicts == Sign::Evicts::kAll || (evicts == Sign::Evicts::kProtected && pod.lifetime.is_protected));
}

inline Plan plan_drain(const NodeState& node, const Config& config) {
  Plan plan{.cause = EvictionCause::kNodeLeaving};
  std::ranges::copy_if(node.pods, std::back_inserter(plan.victims),
                       [&](const PodEntry* pod) { return must_leave(pod->second, config); });
  return plan;
}

}  // namespace rayberth
