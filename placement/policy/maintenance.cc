#include "placement/policy/maintenance.h"

namespace rayberth {

Nodes outlasted_by(const Strings& uids, const Cluster& cluster) {
  if (cluster.troubled_nodes().empty()) return {};
  // A guess is no promise, so it does not count.
  const Limit limit = limit_of(uids, cluster);
  const Time end = limit.is_declared() ? limit.end(cluster.now())
                                       : cluster.now() + cluster.settings().queue.default_runtime;
  Nodes nodes;
  for (const std::string& name : cluster.troubled_nodes()) {
    const NodeState* node = cluster.node(name);
    if (node->health.maintenance < end && node->leaving.empty()) nodes.push_back(node);
  }
  return nodes;
}

}  // namespace rayberth
