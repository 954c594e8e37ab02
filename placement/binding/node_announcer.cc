#include "placement/binding/node_announcer.h"

namespace rayberth {

void NodeAnnouncer::run() {
  for (const std::string& name : keys_of(told_)) {
    if (!cluster_->troubled_nodes().contains(name)) tell_of(name);
  }
  for (const std::string& name : cluster_->troubled_nodes()) tell_of(name);
}

void NodeAnnouncer::tell_of(const std::string& name) {
  static const StringMap reasons = {
      {"unhealthy", "NodeUnhealthy"},        {"suspect", "NodeSuspect"},
      {"withdrawn", "GpusWithdrawn"},        {"quarantined", "NodeQuarantined"},
      {"maintenance", "MaintenancePlanned"}, {"mistyped", "InvalidMaintenanceTime"}};
  const NodeState* node = cluster_->node(name);
  if (node == nullptr) return void(told_.erase(name));
  const auto tell = [&](const std::string& reason, const std::string& message, bool is_warning) {
    // kubectl looks for a node's Events by its name.
    effects_->emplace_back(JobEvent{{"v1", "Node", "", name, name},
                                    reason,
                                    fmt::format("node {} {}", name, message),
                                    std::to_string(second_of(cluster_->now())),
                                    is_warning});
  };
  const auto before = told_.extract(name);
  for (const Concern& concern : concerns_of(*node, *cluster_)) {
    if (!before || !has(before.mapped(), concern.message))
      tell(value_of(reasons, concern.state), concern.message, concern.state != "maintenance");
    told_[name].push_back(concern.message);
  }
  if (before && !told_.contains(name))
    tell("NodeCleared", "shows no sign of a fault or a maintenance", false);
}

}  // namespace rayberth
