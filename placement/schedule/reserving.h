#pragma once

#include "placement/schedule/books.h"

namespace rayberth {

// Whether a gang that has just failed may reserve or evict, and no review has seen that yet.
bool is_next_to_reserve(const Books& books, const Gang& gang, Time now);

struct Review {
  int64_t work = 0;          // In nodes and pods looked at.
  Time again = Time::max();  // When time alone may change the outcome.
};

// Goes down the line and decides anew which gangs evict and which reserve, as docs/queue.md describes. It
// needs nothing that an earlier review has found, but leaves evictions that are under way as they are.
Review review_reservations(Books& books, Time now);

}  // namespace rayberth
