#pragma once

#include "placement/policy/candidates.h"
#include "placement/schedule/proposal.h"

// A round of evictions. They are all tried as dry runs, and the members vetted. If nothing is refused, the
// nodes are closed to other schedulers, and only then are the evictions sent.
namespace rayberth {

// Sends the dry runs for a new reservation's victims. `seats` has the members' nodes, where those are known.
void rehearse(Books& books, const Gang& gang, Reservation& reservation, const StringMap& seats, Time now);
// For a single pod, whose victims kube-scheduler is about to delete.
void follow_preemption(Books& books, const Gang& gang, const Candidate& eviction,
                       const PodEntries& neighbours, Time now);

void take_evict_result(Books& books, const EvictResult& result, Time now);
void take_vet_result(Books& books, const VetResult& result, Time now);
void take_close_result(Books& books, const CloseResult& result, Time now);

// Has the nodes closed that are being cleared, and all others opened. Sends the evictions that waited for
// that.
void close_rooms(Books& books, Time now);

// Whether a reservation that evicts is still of use. If not, its gang pauses before it evicts again.
bool review_eviction(Books& books, Reservation& reservation, Time now);

}  // namespace rayberth
