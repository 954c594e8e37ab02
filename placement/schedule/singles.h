#pragma once

#include "placement/plan/draft.h"
#include "placement/schedule/books.h"

// A pod that is in no gang but its own is placed when kube-scheduler asks, on the nodes that it offers. One
// that had to wait is first given its room in its turn, and woken.
namespace rayberth {

// Where the pod would go. It promises nothing.
Decision decide_single(const Books& books, const PodNeeds& pod, const Nodes& offered);

// Whether kube-scheduler's own scores choose among the nodes that we allow.
bool leaves_choice_open(const Books& books, const PodNeeds& pod);

// Whether a scheduler's message says that some node lacks room for the pod, or that we have refused it.
bool is_for_lack_of_room(const std::string& message);

// Whether it rules out every node for some other reason. An error, as while the extender is down, does not.
bool is_for_other_obstacle(const std::string& message);

// Whether a single pod waits for room, and so takes its turn in the line. Other pods are simply answered when
// kube-scheduler comes with them.
bool is_queued(const Books& books, const std::string& uid);

// Decides, and promises the node if there is just one. If a much better node lies outside a sample, the pod
// is redirected: refused, promised that node, and nominated for it.
Decision answer_single(Books& books, const FilterCall& call, Time now);

// Takes back the node that a single pod had, now that kube-scheduler has given up on it.
void begin_again(Books& books, const std::string& uid, Time now);

// kube-scheduler retries a refused pod only on events that it knows of, or after five minutes. A promise that
// ends wakes nobody, and our cache can learn of an event just after the retry that it caused.
void wake_singles(Books& books, const Cluster::Changes& changes);

}  // namespace rayberth
