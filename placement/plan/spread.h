#pragma once

#include "placement/plan/domains.h"
#include "placement/plan/scorer.h"

namespace rayberth {

inline constexpr std::string_view kZoneLabel = "topology.kubernetes.io/zone";
inline constexpr std::string_view kHostLabel = "kubernetes.io/hostname";

// A node with room for some members.
struct Opening {
  const NodeState* node = nullptr;
  int64_t room = 0;
  Rank rank;
};

inline int64_t room_in(const std::vector<Opening>& openings) {
  int64_t room = 0;
  for (const Opening& opening : openings) room += opening.room;
  return room;
}

// Our own rule that keeps a group's replicas apart. It comes before what the pod's spec merely prefers.
struct Scatter {
  Strings keys;              // Node labels; an earlier one outweighs the later.
  bool needs_first = false;  // A node without the first is the last choice.
  Nodes placed;              // The group's pods that are no anchors.
  // For so many of the last keys two values are enough, and beyond that the pods keep to few nodes. The very
  // last is then the host.
  size_t loose_keys = 0;
  const NodeState* own = nullptr;  // Where another pod of the first replica is.
};

// kube-scheduler cannot honour a gang's soft topology spread, since each member is offered one node.
struct Spread {
  const Scatter& scatter;
  const Strings& keys;   // Of the soft topology spread.
  const Nodes& anchors;  // Where the group's other pods are.
  const Level& replica_level;
  int64_t replica_size;
};

// Empty for a node without that label.
const std::string& value_for_spread(const NodeState& node, const std::string& key);

// Appends a node for each pod, one by one where the fewest of the group are. The openings must hold them.
void spread_out(const std::vector<Opening*>& openings, const Spread& spread, int64_t pods, Nodes& result);

// Over how many values of the keys the pods could be spread there.
int64_t breadth(const std::vector<Opening*>& openings, const Strings& keys, int64_t pods);

}  // namespace rayberth
