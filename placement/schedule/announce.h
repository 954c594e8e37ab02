#pragma once

#include "placement/schedule/books.h"

namespace rayberth {

// Records why a gang in the line has no room, and makes that known: in Events, and in the message on each
// pod that kube-scheduler has asked about. `remark` goes only in the Events, and so may change.
void announce(Books& books, Gang& gang, const Reason& reason, const std::string& remark, Time now);

// Raises an Event on the gang's first few members.
void warn_members(Books& books, const Gang& gang, const std::string& reason, const std::string& message);
// Of a pending pod, such as "rayjob ml/tune". A pod that has no owner is a job itself.
std::string name_of_job(const Books& books, const std::string& uid);
// Such as "3 nodes (a, b, c)".
std::string nodes_of(const Reservation& reservation);

// Whether the gang's reason has lasted, and is not just a step on its way.
bool has_settled(const Gang& gang, Time now);

// Raises an Event for each preference of a gang that names a label which no node has.
void warn_of_unknown_keys(Books& books, const Gang& gang, const GangRequest& needs);

}  // namespace rayberth
