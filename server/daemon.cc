#include "server/daemon.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <ctime>

#include <boost/asio/signal_set.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "runtime/files.h"
#include "runtime/log.h"

namespace rayberth {
namespace {

double resident_bytes() {
  const Strings pages = split(read_file("/proc/self/statm").value_or(""), ' ');
  return pages.size() < 2 ? 0 : parse_number(pages[1]).value_or(0) * static_cast<double>(getpagesize());
}

// Each member of a gang holds a connection while it waits, which can pass the usual soft limit of 1,024.
void allow_more_files() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

// A request frees thousands of small blocks at once. glibc's fast bins put off merging them, and hand them
// out again in an order that misses the processor's caches; without those, a filter call costs about a fifth
// less.
void tune_allocator() {
#ifdef M_MXFAST
  mallopt(M_MXFAST, 0);
#endif
}

}  // namespace

Daemon::Daemon(ServerLimits limits)
    : server_(io_, limits, &metrics_), monitoring_(io_, {.body_bytes = 1024, .connections = 64}, nullptr) {
  monitoring_.route_now("GET", "/healthz", [](std::string_view) { return text_response(200, "ok"); });
  monitoring_.route_now("GET", "/readyz", [this](std::string_view) {
    const std::string found = problem();
    return found.empty() ? text_response(200, "ok") : text_response(503, found);
  });
  monitoring_.route_now("GET", "/metrics", [this](std::string_view) {
    return HttpResponse{200, metrics_.render(), "text/plain; version=0.0.4; charset=utf-8"};
  });
  metrics_.observe_value("process_resident_memory_bytes", "Resident memory.", resident_bytes);
  metrics_.observe_value("process_cpu_seconds_total", "User and system CPU time.",
                         [] { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; });
  metrics_.observe_value("rayberth_ready", "1 when /readyz succeeds.",
                         [this] { return problem().empty() ? 1 : 0; });
}

std::string Daemon::problem() const {
  if (stopping_) return "shutting down";
  Strings problems;
  if (server_.awaits_certificate()) problems.emplace_back("there is no certificate yet");
  for (const auto& check : checks_) {
    if (std::string found = check(); !found.empty()) problems.push_back(std::move(found));
  }
  return join(problems, "; ");
}

Task<> Daemon::stop_after(Clock::duration delay) {
  stopping_ = true;
  server_.drain();
  co_await sleep_for(delay);
  co_await server_.stop(std::chrono::seconds(10));
  if (on_stop_) co_await on_stop_();
  io_.stop();
}

Task<> Daemon::stop_on_signal(Clock::duration delay) {
  asio::signal_set signals(io_, SIGTERM, SIGINT);
  co_await signals.async_wait(asio::use_awaitable);
  log::info("shutting down");
  spawn(io_, stop_after(delay));
  co_await signals.async_wait(asio::use_awaitable);
  io_.stop();
}

Result<> Daemon::run(const ListenAddress& address, const ListenAddress& metrics_address,
                     Clock::duration shutdown_delay) {
  allow_more_files();
  tune_allocator();
  std::ignore = std::signal(SIGPIPE, SIG_IGN);  // A closed log pipe must not end the server.
  spawn(io_, stop_on_signal(shutdown_delay));
  if (auto listening = server_.listen(address); !listening) return listening;
  if (auto listening = monitoring_.listen(metrics_address); !listening) return listening;
  log::info("listening", {{"port", server_.port()}, {"metricsPort", monitoring_.port()}});
  io_.run();
  return {};
}

}  // namespace rayberth
