#pragma once

#include "placement/schedule/books.h"

namespace rayberth {

// The one candidate to carry out, or null. The pod must be in a gang in the line, which has been judged.
//
// kube-scheduler does not consult filter when it preempts, so without this it evicts pods on nodes that
// filter then refuses.
const Eviction* choose_eviction(Books& books, const PreemptCall& call, Time now);

}  // namespace rayberth
