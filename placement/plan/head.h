#pragma once

#include "placement/plan/gang_plan.h"

// A head is bound before its groups' gangs are planned, and must leave them their room.
namespace rayberth {

struct HeadRoom {
  Nodes nodes;                          // Where the head does no harm.
  const NodeState* gangs_at = nullptr;  // Where the first of the gangs would go.
};

// Of the candidates, those that have room for the head and leave room for `gangs`: now if they fit now, and
// else once other pods have gone. Gangs that would not fit in any case ask nothing of the head.
HeadRoom room_for_head(const PodShape& head, const Nodes& candidates, const GangNeeds& gangs, Draft draft,
                       const Scorer& scorer);

}  // namespace rayberth
