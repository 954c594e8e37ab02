#pragma once

#include "placement/schedule/books.h"

namespace rayberth {

// Brings the cluster's nodes and pods up to date with Books::devices.
//
// Allocated devices that are in no pod's request are taken by a stand-in, which is a pod in all but name.
// That of a claim which several pods share never ends. That of a claim whose pod has gone is about to, so
// that a gang keeps the room which it has evicted for until the claim is let go.
void recount(Books& books, Time now);

bool is_stand_in(const std::string& uid);

}  // namespace rayberth
