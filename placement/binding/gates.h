#pragma once

#include "placement/binding/nominator.h"

namespace rayberth {

// Lifts the gates of the first waiting gangs on each kind of hardware, so that node autoscalers see demand.
// The others stay gated, since kube-scheduler tries every pod that we have refused again after each binding.
void open_window(const Cluster& cluster, const Queue& queue, Nominator& nominator, Time now);

// Whether so many of the waiting pods are in kube-scheduler's view that a retry of them all is dear.
bool has_backlog(const Cluster& cluster, const Queue& queue, const Nominator& nominator);

}  // namespace rayberth
