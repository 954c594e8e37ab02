#include "runtime/task.h"

#include <random>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace rayberth {
namespace {

void rethrow(const std::exception_ptr& error) {
  if (error) std::rethrow_exception(error);
}

Task<> repeat(Clock::duration period, std::function<void()> action) {
  for (;;) {
    co_await sleep_for(period);
    action();
  }
}

Task<> call(std::function<void()> work) {
  work();
  co_return;
}

// The date at which Clock stood at zero.
std::chrono::system_clock::time_point& date_at_zero() {
  static std::chrono::system_clock::time_point date =
      std::chrono::system_clock::now() - Clock::now().time_since_epoch();
  return date;
}

}  // namespace

std::chrono::system_clock::time_point steady_date() {
  return date_at_zero() + Clock::now().time_since_epoch();
}

void set_date(std::chrono::system_clock::time_point date) {
  date_at_zero() = date - Clock::now().time_since_epoch();
}

void spawn(asio::io_context& io, Task<> task) {
  asio::co_spawn(io, std::move(task), rethrow);
}

Task<> sleep_for(Clock::duration duration) {
  asio::steady_timer timer(co_await asio::this_coro::executor, duration);
  co_await timer.async_wait(asio::use_awaitable);
}

void every(asio::io_context& io, Clock::duration period, std::function<void()> action) {
  spawn(io, repeat(period, std::move(action)));
}

Task<> off_thread(std::function<void()> work) {
  asio::thread_pool thread(1);
  co_await asio::co_spawn(thread, call(std::move(work)), asio::use_awaitable);
}

void run_task(asio::io_context& io, Task<> task) {
  bool done = false;
  asio::co_spawn(io, std::move(task), [&](const std::exception_ptr& error) {
    done = true;
    rethrow(error);
  });
  io.restart();
  while (!done && io.run_one() > 0) {
  }
}

struct Signal::Waiter {
  Waiter(asio::io_context& io, Clock::time_point deadline) : timer(io, deadline) {}

  asio::steady_timer timer;
  bool notified = false;
};

Task<bool> Signal::wait(Clock::time_point deadline) {
  const auto waiter = std::make_shared<Waiter>(*io_, deadline);
  const auto place = waiters_.insert(waiters_.end(), waiter);
  co_await waiter->timer.async_wait(asio::as_tuple(asio::use_awaitable));
  if (!waiter->notified) waiters_.erase(place);
  co_return waiter->notified;
}

void Signal::notify_one() {
  if (waiters_.empty()) return;
  waiters_.front()->notified = true;
  waiters_.front()->timer.cancel();
  waiters_.pop_front();
}

void Signal::notify_all() {
  while (!waiters_.empty()) notify_one();
}

Clock::duration Backoff::next(Clock::duration at_least) {
  thread_local std::minstd_rand random(std::random_device{}());
  const int ceiling = std::min(200 << std::min(failures_++, 5), 5000);
  const std::chrono::milliseconds delay(std::uniform_int_distribution(ceiling / 2, ceiling)(random));
  return std::max<Clock::duration>(delay, at_least);
}

}  // namespace rayberth
