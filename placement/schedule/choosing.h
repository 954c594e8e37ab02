#pragma once

#include "placement/schedule/proposal.h"

// Whether a gang evicts, and whom.
namespace rayberth {

// Whom the gang may evict now. `reserves` is whether it has a reservation.
Preemptor preemptor_of(const Books& books, const Gang& gang, bool reserves, Time now);
// One that allows nothing yet, but says whose it is, and which pods other jobs need or are about to evict.
Preemptor blank_preemptor(const Books& books, const Gang& gang);

struct Evicting {
  bool found_victims = false;
  bool is_general = true;                  // Any gang of the same shape would have found the same.
  std::optional<Reservation> reservation;  // Not until kube-scheduler has tried every member.
};

// Begins the evictions that would let the gang start, if there are such, and keeps their room.
Evicting begin_evicting(Books& books, Gang& gang, const Preemptor& preemptor, Time now);

// Only kube-scheduler knows of some obstacles, such as a missing volume, so it must have tried every member
// before anyone is evicted. This lifts their gates for that.
bool lacks_only_room(Books& books, const Gang& gang);

// Takes the room that other gangs keep out of the draft of one that may evict.
void keep_off_others(const Books& books, const Gang& gang, Draft& draft, Time now);

// A reservation of the nodes in the plan.
Reservation reservation_for(const Gang& gang, const GangRequest& needs, const Nodes& plan);

}  // namespace rayberth
