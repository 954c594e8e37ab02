#pragma once

#include "placement/schedule/books.h"
#include "placement/schedule/facts.h"

// Evictions that go out in their own time, and the Event that tells each victim why.
namespace rayberth {

inline PodRef ref_to(const std::string& uid, const PodState& pod) {
  return {pod.traits->namespace_name, pod.name, uid};
}

bool drains(const PodState& pod, const Config& config);

// The Event is raised once the eviction is accepted. By then a victim can be gone, and its gang started.
void note_cause(Books& books, const std::string& uid, Victim::Cause cause, std::string message);
void settle_notice(Books& books, const std::string& uid, bool evicted);

// Has the pods evicted that asked for a drain, if the node's provider cannot be relied on to do that.
void clear_leaving_node(Books& books, const NodeState& node, Time now);

void send_removals(Books& books, Time now);
void take_removal_result(Books& books, const EvictResult& result, Time now);

}  // namespace rayberth
