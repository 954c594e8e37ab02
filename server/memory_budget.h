#pragma once

#include <map>

#include "runtime/task.h"

namespace rayberth {

// Bytes that connections borrow for their bodies. Those that do not fit wait their turn, the smallest first,
// so that a crowd of large ones does not hold up an ordinary one.
class MemoryBudget {
 public:
  // What one connection has borrowed. The budget must outlive it.
  class Share {
   public:
    Share(asio::io_context& io, MemoryBudget& budget) : budget_(&budget), turn_(io) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share();

    size_t bytes() const { return bytes_; }

    // For a share of nothing, so that none waits while it holds. Says whether its turn came by the deadline.
    Task<bool> acquire(size_t bytes, Clock::time_point deadline);
    // For memory that is taken already, which can overdraw the budget.
    void resize(size_t bytes);
    // Makes acquire() fail.
    void stop_waiting();

   private:
    friend MemoryBudget;

    void leave_queue();

    MemoryBudget* budget_;
    size_t bytes_ = 0;
    std::optional<std::multimap<size_t, Share*>::iterator> place_;
    Signal turn_;
  };

  explicit MemoryBudget(size_t capacity) : capacity_(capacity) {}

  bool has_room_for(size_t bytes) const { return used_ + bytes <= capacity_; }
  bool has_waiters() const { return !queue_.empty(); }
  size_t overdraft() const { return used_ - std::min(used_, capacity_); }

 private:
  size_t capacity_;
  size_t used_ = 0;
  std::multimap<size_t, Share*> queue_;
};

}  // namespace rayberth
