#pragma once

#include "placement/cluster/cluster.h"
#include "placement/plan/scorer.h"

namespace rayberth {

// The label keys that name a domain at one level, widest first. A rack's name can repeat in another block,
// so a domain is its whole path.
using Level = Strings;

// A key that the hierarchy lacks is a level of its own. No key gives no level.
Level level_of(const std::string& key, const Strings& hierarchy);

// The values along the path, joined by slashes. Empty for a node without the last key.
std::string domain_of(const Node& node, const Level& level);

// A node with room for some members.
struct Opening {
  const NodeState* node = nullptr;
  int64_t room = 0;
  Rank rank;
};

// Pods that replica-topology keeps together.
struct Replica {
  int64_t pods = 0;
  const NodeState* anchor = nullptr;  // Where another pod of it is already.
};

struct Layout {
  GroupRules rules;
  Strings hierarchy;
  std::vector<Replica> replicas;  // Those with an anchor come first; the others are all of one size.
  Nodes anchors;                  // Where the group's other members are.
  int64_t growth = 0;             // Pods that an autoscaler may add later.
};

// A node for each pod, in the order of the replicas; none when the rules cannot be met.
Nodes lay_out(const Layout& layout, std::vector<Opening> openings);

// The required domain that the group's other members fix; empty if they fix none.
std::string fixed_domain(const Layout& layout);

// How many of the layout's pods the openings could take, if no topology but replica-topology applied.
int64_t capacity_for(const Layout& layout, const std::vector<Opening>& openings);

}  // namespace rayberth
