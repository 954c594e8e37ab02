#pragma once

#include "placement/schedule/queue.h"

// What Scheduler::forecast() does in place of a leader's past, and of kube-scheduler's calls.
namespace rayberth {

// Lets the gangs that lack room fail before any other is granted, as they did long ago for a leader. So their
// reservations stand when the rest are planned. Single pods that kube-scheduler has yet to try join the line.
void recall_the_line(Books& books, Queue& queue, Time now);

// Answers the single pods that take no turn, as filter would. A gang's reason is then kNone if it has a node.
void answer_the_rest(Books& books, Time now);

// Whether only kube-scheduler, or whoever has put a gate on it, can say why a single pod waits.
bool waits_for_others(const PodNeeds& pod);

}  // namespace rayberth
