#pragma once

#include "kube/api/node.h"
#include "placement/workload/settings.h"

// What a node shows of its end and of its health.
namespace rayberth {

struct Shown {
  std::string sign;  // Such as "taint karpenter.sh/disrupted". Empty for none.
  Sign::Evicts evicts = Sign::Evicts::kNone;
  bool is_warning = false;
};

bool is_disrupted_by_karpenter(const Node& node);
bool is_ready(const Node& node);

// Each gives the gravest of the built-in signs and those given.
Shown leaving_of(const Node& node, const std::vector<Sign>& signs);
Shown fault_of(const Node& node, const std::vector<Sign>& signs);

inline constexpr std::string_view kMaintenanceKey = "rayberth.io/maintenance-at";
// Time::max() for a node that has none. The error names a mistyped key or time.
Result<Time> maintenance_of(const Node& node);

}  // namespace rayberth
