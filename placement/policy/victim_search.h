#pragma once

#include "placement/plan/affinity_check.h"
#include "placement/policy/eviction.h"

namespace rayberth {

struct VictimSearch {
  // The victims are in `leaving`, beside any pods that are on their way out already and are in the way.
  std::optional<Clearing> clearing;
  bool is_general = true;  // Any job of the same shape would have found the same.
};

// The place where evictions do least harm, as far as a greedy search finds. The gang would not fit if any
// one victim were spared. The draft is left as it was.
VictimSearch choose_victims(const GangRequest& gang, Draft& draft, const Preemptor& preemptor,
                            const AffinityCheck& affinity, Time now);

}  // namespace rayberth
