#pragma once

#include "kube/api/node.h"
#include "placement/workload/settings.h"

namespace rayberth {

struct Leaving {
  std::string sign;  // Such as "taint karpenter.sh/disrupted". Empty for a node that stays.
  LeavingSign::Evicts evicts = LeavingSign::Evicts::kNone;
};

bool is_disrupted_by_karpenter(const Node& node);

// By the built-in signs and those given.
Leaving leaving_of(const Node& node, const std::vector<LeavingSign>& signs);

}  // namespace rayberth
