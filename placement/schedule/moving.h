#pragma once

#include "placement/schedule/books.h"

// A group that has lost a member is tied to the domain of those that run.
namespace rayberth {

// When the waiting gang may have its running members evicted, by `move-after`. Time::max() for never.
Time when_to_move(const Books& books, const Gang& gang);

// Begins those evictions if the whole gang fits elsewhere, and keeps that room.
std::optional<Reservation> begin_moving(Books& books, Gang& gang, Time now);

// The zone to give a pending pod as affinity, so that a node autoscaler adds a node where it can be used.
std::optional<ZonePin> zone_pin_for(const Books& books, const PodNeeds& pod);

}  // namespace rayberth
