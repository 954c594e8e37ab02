#include "server/memory_budget.h"

namespace rayberth {

// Others need no waking here: a connection gives its share back before it ends, unless all of them are
// ending.
MemoryBudget::Share::~Share() {
  leave_queue();
  budget_->used_ -= bytes_;
}

void MemoryBudget::Share::leave_queue() {
  if (place_) budget_->queue_.erase(*place_);
  place_.reset();
}

Task<bool> MemoryBudget::Share::acquire(size_t bytes, Clock::time_point deadline) {
  if (budget_->has_room_for(bytes)) {
    resize(bytes);
    co_return true;
  }
  place_ = budget_->queue_.emplace(bytes, this);
  co_await turn_.wait(deadline);
  leave_queue();
  co_return bytes_ > 0;
}

void MemoryBudget::Share::resize(size_t bytes) {
  budget_->used_ = budget_->used_ - std::exchange(bytes_, bytes) + bytes;
  while (budget_->has_waiters() && budget_->has_room_for(budget_->queue_.begin()->first)) {
    const auto [wanted, next] = *budget_->queue_.begin();
    budget_->used_ += next->bytes_ = wanted;
    next->stop_waiting();
  }
}

void MemoryBudget::Share::stop_waiting() {
  leave_queue();
  turn_.notify_one();
}

}  // namespace rayberth
