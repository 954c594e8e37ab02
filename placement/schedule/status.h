#pragma once

#include "placement/schedule/books.h"

namespace rayberth {

struct Status {
  bool leading = false;
  size_t promises = 0;
  size_t open_holds = 0;
  size_t waiting_pods = 0;    // In a gang that has no room, or refused by themselves.
  size_t waiting_groups = 0;  // Worker groups with a pod in such a gang.
  size_t gated_pods = 0;
  Time longest_waiting_since = Time::max();  // Of those groups.
  Counts counts;
};

Status status_of(const Books& books);

}  // namespace rayberth
