#include "placement/actions/action.h"

#include "placement/actions/move.h"
#include "placement/actions/preempt.h"
#include "placement/actions/reclaim.h"
#include "placement/actions/reserve.h"

namespace rayberth {

std::vector<Walk> walks_for(Review& review) {
  std::vector<Walk> walks(2);
  for (const auto make : {make_reclaim, make_preempt, make_move, make_reserve_for_large})
    walks[0].push_back(make(review));
  walks[1].push_back(make_reserve_for_small(review));
  return walks;
}

}  // namespace rayberth
