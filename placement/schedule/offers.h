#pragma once

#include "placement/schedule/books.h"

// Filter calls for pods that have a promise. kube-scheduler has the last word on a node, and knows of
// volumes and of affinity between pods, which we do not. So a plan is mended wherever its offer disagrees.
namespace rayberth {

// For a pod whose Binding may have taken effect: the same node again, or none.
Decision answer_pinned(Books& books, const FilterCall& call);

// For a member of a granted gang.
FilterAnswer answer_member(Books& books, const FilterCall& call, Time now);

}  // namespace rayberth
