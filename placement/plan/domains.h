#pragma once

#include <array>

#include "placement/cluster/cluster.h"

namespace rayberth {

// The label keys that name a domain at one level, widest first. A rack's name can repeat in another block,
// so a domain is its whole path.
using Level = Strings;

// A key that the hierarchy lacks is a level of its own. No key gives no level.
Level level_of(const std::string& key, const Strings& hierarchy);

// The values along the path, joined by slashes. Empty for a node without the last key.
std::string domain_of(const NodeState& node, const Level& level);

// Nodes that are in no domain are left out. With no level, all are in one.
std::map<std::string, Nodes> nodes_by_domain(const Nodes& nodes, const Level& level);

bool any_node_has(const Cluster& cluster, const std::string& key);

// How many of the nodes are in each domain.
std::map<std::string, int64_t> count_by_domain(const Nodes& nodes, const Level& level);

// The domain that most of the nodes are in. Another scheduler can have put some elsewhere.
std::string commonest_domain(const Nodes& nodes, const Level& level);

// How many steps of the level's path two nodes share. 0 if either is null.
int64_t nearness(const NodeState* one, const NodeState* other, const Level& level);

// Where some pods must or would rather be, together.
struct Togetherness {
  GroupRules rules;
  bool is_cluster = false;  // Users know it as one.
  Strings hierarchy;
  Nodes anchors;                      // Where the others that the rules cover are already.
  const NodeState* leader = nullptr;  // Other things being equal, the domain of this node is taken.

  Level required() const { return level_of(rules.required_topology, hierarchy); }
  Level preferred() const { return level_of(rules.preferred_topology, hierarchy); }
  // The required domain that the anchors fix; empty if they fix none.
  std::string fixed_domain() const { return commonest_domain(anchors, required()); }
  // The required domains that are open to the pods.
  std::map<std::string, Nodes> scopes_in(const Nodes& nodes) const;
  // Of a node to the leader, when domains of this level are compared. The required level counts first.
  int64_t nearness_to_leader(const NodeState& node, const Level& level) const;
};

// Lower is better. Nothing for a domain that cannot hold the pods.
using DomainCost = std::optional<std::array<int64_t, 4>>;

// Tries the domains that the rules allow, the best first, until `attempt` succeeds: those of the preferred
// level, then of each wider one, and last the required domains or all the nodes.
bool search_domains(const Togetherness& together, const Nodes& nodes,
                    const std::function<DomainCost(const Nodes&)>& cost,
                    const std::function<bool(const Nodes&)>& attempt);

}  // namespace rayberth
