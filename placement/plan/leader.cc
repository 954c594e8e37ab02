#include "placement/plan/leader.h"

namespace rayberth {
namespace {

// Each costs a plan.
constexpr size_t kNodesTried = 8;

}  // namespace

LeaderRoom room_for_leader(const PodShape& leader, const Nodes& candidates, const GangRequest& gangs,
                           Draft draft, const Scorer& scorer) {
  Nodes fitting;
  std::ranges::copy_if(candidates, std::back_inserter(fitting), [&](const NodeState* node) {
    return node != nullptr && fits(leader.request, draft.free(*node)) &&
           check_open(leader.eligibility, *node) == Refusal::kNone &&
           check_rules(leader.eligibility, *node) == Refusal::kNone;
  });
  if (fitting.empty() || gangs.sets.empty()) return {fitting};
  Nodes plan = plan_gang(gangs, draft, &scorer);
  if (plan.empty()) {
    draft = Draft(draft.cluster(), Draft::Base::kEmptied);
    plan = plan_gang(gangs, draft, nullptr);
  }
  if (plan.empty()) return {fitting};

  LeaderRoom room{.gangs_at = plan.front()};
  const size_t mark = draft.mark();
  add_gang(gangs, plan, draft);
  std::ranges::copy_if(fitting, std::back_inserter(room.nodes),
                       [&](const NodeState* node) { return fits(leader.request, draft.free(*node)); });
  // That plan takes every node that the leader could have, but another may not.
  for (size_t i = 0; room.nodes.empty() && i < std::min(fitting.size(), kNodesTried); ++i) {
    draft.roll_back(mark);
    draft.add_pod(*fitting[i], leader.request);
    if (!plan_gang(gangs, draft, nullptr).empty()) room.nodes.push_back(fitting[i]);
  }
  return room;
}

}  // namespace rayberth
