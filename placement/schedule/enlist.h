#pragma once

#include "placement/schedule/books.h"

// Sorting pending pods into gangs.
namespace rayberth {

// For a pending pod that is new or has changed, or whose workload has. A single pod is in its gang of one
// at once; any other, after settle().
void enlist(Books& books, const PodNeeds& pod, Time now);

// Forms the gangs of the unsettled workloads, and makes those that have changed due. Returns how many pods
// the largest of those workloads has waiting.
size_t settle(Books& books, Time now);

}  // namespace rayberth
