#pragma once

#include "placement/plan/gang_plan.h"

// Which pods must go before a gang fits. A reservation waits for them, and a preemption evicts them.
namespace rayberth {

// What it costs to be rid of some pods. Less is better.
struct Harm {
  int64_t budgeted = 0;          // How many of them a disruption budget covers.
  int32_t priority = INT32_MIN;  // The highest.
  int64_t failed_jobs = 0;       // That would not run again.
  double cost = 0;

  void add(const Harm& more) {
    budgeted += more.budgeted;
    priority = std::max(priority, more.priority);
    failed_jobs += more.failed_jobs;
    cost += more.cost;
  }
  auto operator<=>(const Harm&) const = default;
};

struct Appraiser {
  // Nothing for a pod that stays.
  std::function<std::optional<Harm>(const PodEntry&)> one;
  // May be unset, where the harm of several is the sum of theirs.
  std::function<Harm(const PodEntries&)> all;
  // What it costs to use a node at all, for pods that are on their way there and that the draft leaves out.
  std::unordered_map<const NodeState*, double> tolls;
};

struct Clearing {
  Nodes plan;  // As from plan_gang().
  PodEntries leaving;
};

// The place among `nodes` that is cleared with least harm, as far as a greedy search finds. Every pod in
// `leaving` is in the plan's way. The draft is left as it was.
std::optional<Clearing> clear_room(const GangRequest& gang, const Nodes& nodes, Draft& draft,
                                   const Appraiser& appraiser);

}  // namespace rayberth
