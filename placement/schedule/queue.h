#pragma once

#include "placement/schedule/books.h"

namespace rayberth {

// Plans the gangs in the line, in order, and only those that something may have helped.
class Queue {
 public:
  // `books` must outlive it.
  explicit Queue(Books& books) : books_(&books) {}

  // Makes due the gangs whose failure the changes may have ended.
  void weigh(const Cluster::Changes& changes, Time now);

  // Grants a due gang its room, or records why not. The roster must be settled. Returns the work that it
  // took, in nodes looked at.
  int64_t judge(Gang& gang, Time now);

 private:
  int64_t plan(Gang& gang, bool shares_failures, Time now);
  void note_failure(Gang& gang, Time now);

  Books* books_;
  SharedFailures failures_;
  uint64_t weighings_ = 0;
};

}  // namespace rayberth
