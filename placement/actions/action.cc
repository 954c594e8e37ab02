#include "placement/actions/action.h"

#include "placement/actions/move.h"
#include "placement/actions/preempt.h"
#include "placement/actions/reserve.h"

namespace rayberth {

std::vector<std::unique_ptr<Action>> actions_for(Review& review) {
  std::vector<std::unique_ptr<Action>> actions;
  for (const auto make : {make_preempt, make_move, make_reserve}) actions.push_back(make(review));
  return actions;
}

}  // namespace rayberth
