#pragma once

#include "placement/plan/draft.h"
#include "placement/plan/topology.h"

namespace rayberth {

// NodeState::id, in rising order.
using NodeIds = std::vector<uint32_t>;

NodeIds ids_of(const Nodes& nodes);
// Of the cluster's nodes that are not among these.
NodeIds ids_without(const Cluster& cluster, const Nodes& nodes);

struct PodRequest {
  const PodShape* pod = nullptr;
  NodeIds barred;
  const PodTraits* traits = nullptr;  // Its own, or that of a pod like it. Null if there is none.

  bool may_use(const NodeState& node) const {
    return !std::ranges::binary_search(barred, node.id) && is_eligible(pod->eligibility, node);
  }
  bool is_like(const PodRequest& other) const {
    return barred == other.barred && (pod == other.pod || pod->eligibility == other.pod->eligibility);
  }
};

// The pods that one worker group, or the leader, has in a gang.
struct PodSetRequest {
  std::string name;
  bool is_leader = false;
  std::vector<PodRequest> members;  // In the order of the layout's replicas.
  Layout layout;
  NodeIds closed;  // To every member.

  void close(const Nodes& nodes);
  // The most that any member asks for. A group's pods differ only while its template is being changed.
  Amounts request() const;
  // One of each lot of members that may use the same nodes.
  std::vector<const PodRequest*> kinds() const;
};

// An opening for each of the nodes that has room and that some member may use. Without a scorer they all
// rank alike, which is enough to tell whether the set fits.
std::vector<Opening> openings_for(const PodSetRequest& set, const Nodes& nodes, const Draft& draft,
                                  const Scorer* scorer);

// A node for each member; none when the set does not fit.
Nodes place_set(const PodSetRequest& set, const std::vector<Opening>& openings);

}  // namespace rayberth
