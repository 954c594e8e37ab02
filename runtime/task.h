#pragma once

// Each process does its work on one io_context, run by one thread. Caches and the engine need no locks,
// but anything can change across a co_await.
//
// GCC 12 destroys a lambda or a braced aggregate twice when it is a temporary of a co_await expression.
// Give such arguments a name first.

#include <utility>  // Asio 1.81 uses std::exchange without including this.
// Keep this line: it stops the includes below from being sorted above.
#include <chrono>
#include <functional>
#include <list>
#include <memory>
#include <optional>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/io_context.hpp>

namespace rayberth {

namespace asio = boost::asio;

template <class T = void>
using Task = asio::awaitable<T>;

using Clock = std::chrono::steady_clock;

// The date, counted on Clock from the start of the process, so that it jumps only when it is set.
std::chrono::system_clock::time_point steady_date();
void set_date(std::chrono::system_clock::time_point date);

// Runs `task` in the background. An exception that leaves it leaves io_context::run too.
void spawn(asio::io_context& io, Task<> task);

Task<> sleep_for(Clock::duration duration);

// Calls `action` once a `period` for as long as `io` runs.
void every(asio::io_context& io, Clock::duration period, std::function<void()> action);

// Runs blocking `work` on a thread of its own.
Task<> off_thread(std::function<void()> work);

// Runs `io` until `task` has ended, for callers that are not coroutines.
void run_task(asio::io_context& io, Task<> task);

template <class T>
T run_task(asio::io_context& io, Task<T> task) {
  std::optional<T> result;
  run_task(io, [](Task<T> inner, std::optional<T>* out) -> Task<> {
    out->emplace(co_await std::move(inner));
  }(std::move(task), &result));
  return std::move(result).value();
}

// A condition variable for coroutines.
class Signal {
 public:
  explicit Signal(asio::io_context& io) : io_(&io) {}
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;

  // Says whether it was notified before the deadline.
  Task<bool> wait(Clock::time_point deadline = Clock::time_point::max());
  void notify_one();
  void notify_all();

 private:
  struct Waiter;

  asio::io_context* io_;
  std::list<std::shared_ptr<Waiter>> waiters_;
};

// Delays that double from 0.2 s to 5 s, with jitter so that replicas do not retry in step.
class Backoff {
 public:
  // `at_least` is what the server asked for in Retry-After.
  Clock::duration next(Clock::duration at_least = {});
  void reset() { failures_ = 0; }

 private:
  int failures_ = 0;
};

}  // namespace rayberth
