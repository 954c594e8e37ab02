#pragma once

#include "kube/api/selector.h"

namespace rayberth {

// A PodDisruptionBudget.
struct Budget {
  std::string namespace_name;
  std::optional<Term> selector;
  int64_t allowed = 0;  // How many of the pods that it selects may be evicted now.

  bool keeps_unready = true;  // Otherwise a pod that is not ready may go, and takes nothing from `allowed`.

  bool operator==(const Budget&) const = default;
};

Budget decode_budget(const Json& object);

}  // namespace rayberth
