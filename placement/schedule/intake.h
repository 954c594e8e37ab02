#pragma once

#include "placement/schedule/books.h"

// What a change in the cluster means for the roster.
namespace rayberth {

void put_node(Books& books, Node node, Time now);
void note_interruption(Books& books, const InterruptionSeen& seen, Time now);
void put_pod(Books& books, PodNeeds pod, Time now);
void erase_pod(Books& books, const std::string& uid, Time now);
void put_workload(Books& books, const std::string& uid, Workload needs, Time now);
void put_parent_job(Books& books, const std::string& uid, ParentJob needs, Time now);
void erase_parent_job(Books& books, const std::string& uid, Time now);
void erase_workload(Books& books, const std::string& uid, Time now);

// Enlists every pending pod that is ours and not yet on the roster.
void enlist_all(Books& books, Time now);
// Takes back every promise, and leaves the pods as they are for whoever leads next.
void clear_roster(Books& books);

}  // namespace rayberth
