#pragma once

#include "placement/plan/draft.h"
#include "placement/schedule/books.h"

// A pod that is in no gang but its own is placed when kube-scheduler asks, on the nodes that it offers.
namespace rayberth {

// Where the pod would go. It promises nothing.
Decision decide_single(const Books& books, const PodNeeds& pod, const Nodes& offered);

// The same, with the node promised if there is just one.
Decision answer_single(Books& books, const FilterCall& call, Time now);

// kube-scheduler retries a refused pod only on events that it knows of, or after five minutes. A promise that
// ends wakes nobody, and our cache can learn of an event just after the retry that it caused.
void wake_singles(Books& books, const Cluster::Changes& changes);

}  // namespace rayberth
