#pragma once

#include "placement/actions/plan.h"
#include "placement/policy/candidates.h"

namespace rayberth {

struct PodPreemption {
  const Candidate* candidate = nullptr;  // Null if none may be carried out.
  Plan plan;                             // Its victims, and those that go with them.
  bool awaits_the_watch = false;         // kube-scheduler knows of a victim that we do not.
};

// Chooses among kube-scheduler's candidates for a single pod that waits. It does not consult filter when it
// preempts, so without this it evicts pods on nodes that filter then refuses. `begun_on` is the node of the
// pod's last preemption.
PodPreemption choose_candidate(const Snapshot& view, const PodNeeds& pod,
                               const std::vector<Candidate>& candidates, const std::string& begun_on,
                               Time now);

}  // namespace rayberth
