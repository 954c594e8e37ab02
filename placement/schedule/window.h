#pragma once

#include "placement/schedule/books.h"

namespace rayberth {

// Lifts the gates of the first waiting gangs on each kind of hardware, so that node autoscalers see demand.
// The others stay gated, since kube-scheduler tries every pod that we have refused again after each binding.
void open_window(Books& books, Time now);

// Whether so many of the waiting pods are in kube-scheduler's view that a retry of them all is dear.
bool has_backlog(const Books& books);

}  // namespace rayberth
