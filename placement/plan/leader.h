#pragma once

#include "placement/plan/gang_plan.h"

// A leader is bound before its groups' gangs are planned, and must leave them their room.
namespace rayberth {

struct LeaderRoom {
  Nodes nodes;                          // Where the leader does no harm.
  const NodeState* gangs_at = nullptr;  // Where the first of the gangs would go.
};

// Of the candidates, those that have room for the leader and leave room for `gangs`: now if they fit now, and
// else once other pods have gone. Gangs that would not fit in any case ask nothing of the leader.
LeaderRoom room_for_leader(const PodShape& leader, const Nodes& candidates, const GangRequest& gangs,
                           Draft draft, const Scorer& scorer);

}  // namespace rayberth
