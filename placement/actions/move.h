#pragma once

#include "placement/actions/action.h"

// A group that has lost a member is tied to the domain of those that run.
namespace rayberth {

// Evicts the gang's running members, by `move-after`, if all of it fits elsewhere.
std::unique_ptr<Action> make_move(Review& review);

struct ZonePin {
  std::string zone;
  bool required = false;  // Or else preferred.
};

// The zone to give a pending pod as affinity, so that a node autoscaler adds a node where it can be used.
std::optional<ZonePin> zone_pin_for(const Cluster& cluster, const PodNeeds& pod);

}  // namespace rayberth
