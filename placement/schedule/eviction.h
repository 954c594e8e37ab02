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

// Only kube-scheduler knows of some obstacles, such as a missing volume, so it must have tried every member
// before anyone is evicted. This lifts their gates for that.
bool lacks_only_room(Books& books, const Gang& gang);

// Takes the room that other gangs keep out of the draft of one that may evict.
void keep_off_others(const Books& books, const Gang& gang, Draft& draft, Time now);

// Sends the dry runs for a new reservation's victims.
void rehearse(Books& books, Reservation& reservation, Time now);

// A reservation of the nodes in the plan.
Reservation reservation_for(const Gang& gang, const GangNeeds& needs, const Nodes& plan);

}  // namespace rayberth
