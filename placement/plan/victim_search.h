#pragma once

#include "placement/plan/affinity_check.h"
#include "placement/plan/judge.h"

namespace rayberth {

struct VictimSearch {
  // The casualties are in `leaving`, beside any pods that are on their way out already and are in the way.
  std::optional<Clearing> clearing;
  bool is_general = true;  // Any job of the same shape would have found the same.
};

// The place where evictions do least harm, as far as a greedy search finds. The gang would not fit if any
// one victim were spared. The draft is left as it was.
VictimSearch choose_victims(const GangNeeds& gang, Draft& draft, const Licence& licence,
                            const AffinityCheck& affinity, Time now);

}  // namespace rayberth
