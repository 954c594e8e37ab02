#pragma once

#include "placement/queue/reservations.h"

namespace rayberth {

// Keeps reservations for their jobs while the pods are replaced. One whose gang is not all there is vacant
// for a while, and passes to the gang that takes its place. On return, the vacant ones are those that stand.
void pass_on(std::vector<Reservation>& reservations, const Queue& queue, const Cluster& cluster, Time now);

}  // namespace rayberth
