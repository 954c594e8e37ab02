#include "placement/binding/concerns.h"

#include "kube/api/timestamp.h"

namespace rayberth {

std::vector<Concern> concerns_of(const NodeState& node, const Cluster& cluster) {
  const NodeHealth& health = node.health;
  const int64_t gpus = gpus_on(node, node.allocatable);
  std::vector<Concern> all;
  const auto add_fault = [&](std::string_view state, const std::string& cause, const std::string& what,
                             bool closes) {
    const char* outcome = health.is_closed ? "takes no new pod"
                          : closes         ? "is used last, since too many nodes would be closed otherwise"
                                           : "is used last";
    all.emplace_back(health.is_closed ? state : "suspect", cause, fmt::format("{}, and {}", what, outcome),
                     gpus);
  };
  if (health.is_quarantined && cluster.penalties().nodes.contains(node.node.name)) {
    const Penalty& penalty = cluster.penalties().nodes.at(node.node.name);
    add_fault("quarantined", penalty.cause,
              fmt::format("is quarantined until {}, since its kubelet has rejected a pod ({})",
                          format_timestamp(penalty.until), penalty.cause),
              true);
  } else if (!health.fault.sign.empty()) {
    add_fault(
        "unhealthy", health.fault.sign,
        fmt::format("{} ({})", health.is_fatal() ? "is unhealthy" : "shows a warning", health.fault.sign),
        health.is_fatal());
  }
  if (health.withdrawn_gpus > 0)
    all.emplace_back("withdrawn", "device plugin",
                     fmt::format("has {} unhealthy GPU{}, which its device plugin has withdrawn",
                                 health.withdrawn_gpus, health.withdrawn_gpus == 1 ? "" : "s"),
                     health.withdrawn_gpus);
  if (const Result<Time> time = maintenance_of(node.node); !time) {
    all.emplace_back("mistyped", std::string(kMaintenanceKey),
                     "has no maintenance planned: " + time.error().message, gpus);
  } else if (*time != Time::max()) {
    const std::string at = format_timestamp(*time);
    all.emplace_back("maintenance", at,
                     cluster.now() < *time
                         ? fmt::format("goes down for maintenance at {}", at)
                         : fmt::format("is in maintenance since {}, and takes no pod until {} is removed", at,
                                       kMaintenanceKey),
                     gpus);
  }
  return all;
}

bool is_before_maintenance(const NodeState& node, const Cluster& cluster) {
  const Time time = node.health.maintenance;
  return cluster.now() < time && time < cluster.now() + cluster.settings().queue.default_runtime;
}

}  // namespace rayberth
