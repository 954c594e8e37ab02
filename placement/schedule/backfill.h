#pragma once

#include "placement/schedule/books.h"

// Who may use reserved room.
namespace rayberth {

// When a bound pod will be out of the way of a gang that has this preemptor: Time() for at once, and
// Time::max() for never.
Time end_of(const Books& books, const PodState& pod, const Preemptor& preemptor, Time now);

// What is to come free on the claimed node by the time that the reservation starts, less what earlier
// evictions there are for.
Amounts coming_free(const Books& books, const Reservation& reservation, const NodeState& node, Time now);
// The part of the node's free room that the claim needs as well.
Amounts kept_by(const Books& books, const Reservation& reservation, const Claim& claim, Time now);

// Whether the gang's job has ended, and a live one waits for a node that it could take.
bool gives_way(const Books& books, const Gang& gang, Time now);

// A bit for each reservation whose room the gang may not use.
uint32_t reservations_against(const Books& books, const Gang& gang, Time now);
// Whether reserved room may be all that a waiting gang lacks.
inline bool may_be_kept_off(const Gang& gang) {
  return gang.reason.refusal == Refusal::kBehindReservation ||
         (gang.is_single() && gang.reason.refusal == Refusal::kNoDomainHasRoom);
}
// From when waiting alone puts the gang ahead of one that reserves.
Time when_ahead(const Gang& gang, const Gang& reserver);
// Takes the room that those keep out of the draft.
void keep_off(const Books& books, uint32_t reservations, Draft& draft, Time now);

// The same for one who evicts, and so could take the room that is yet to come free as well.
void keep_claims(const Books& books, uint32_t reservations, Draft& draft);

// Counts a backfill, if a gang that is given these nodes is one.
void note_backfill(Books& books, const Gang& gang, const Nodes& plan, Time now);
// Counts a pod that another scheduler has bound, if it takes reserved room.
void note_intrusion(Books& books, const PodNeeds& pod);

}  // namespace rayberth
