#pragma once

#include "placement/schedule/books.h"

namespace rayberth {

// The one candidate to carry out, or null. The pod must be a single one in the line.
//
// kube-scheduler does not consult filter when it preempts, so without this it evicts pods on nodes that
// filter then refuses.
const Candidate* choose_eviction(Books& books, const PreemptCall& call, Time now);

}  // namespace rayberth
