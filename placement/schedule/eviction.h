#pragma once

#include "placement/plan/casualties.h"
#include "placement/schedule/proposal.h"

// A gang's evictions are all tried as dry runs, and are sent only if none of those is refused.
namespace rayberth {

// Whom the gang may evict now. `reserves` is whether it has a reservation.
Licence licence_of(const Books& books, const Gang& gang, bool reserves, Time now);

struct Evicting {
  bool found_victims = false;
  std::optional<Reservation> reservation;  // Not until kube-scheduler has tried every member.
};

// Begins the evictions that would let the gang start, if there are such, and keeps their room.
Evicting begin_evicting(Books& books, Gang& gang, const Licence& licence, Time now);
// The same for a single pod, whose victims kube-scheduler is about to delete.
void follow_preemption(Books& books, const Gang& gang, const Eviction& eviction, Time now);

void take_evict_result(Books& books, const EvictResult& result, Time now);

// Whether a reservation that evicts is still of use. If not, its gang pauses before it evicts again.
bool review_eviction(Books& books, Reservation& reservation, Time now);

// A reservation of the nodes in the plan.
Reservation reservation_for(const Gang& gang, const GangNeeds& needs, const Nodes& plan);

}  // namespace rayberth
