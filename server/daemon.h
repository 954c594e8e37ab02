#pragma once

#include "server/http_server.h"

namespace rayberth {

// What both servers share: the event loop, the metrics port with its health routes, and a graceful stop.
// Declare it before everything that uses its io_context.
class Daemon {
 public:
  explicit Daemon(ServerLimits limits);

  asio::io_context& io() { return io_; }
  Metrics& metrics() { return metrics_; }
  HttpServer& server() { return server_; }

  // /readyz fails for as long as `problem` returns text.
  void require(std::function<std::string()> problem) { checks_.push_back(std::move(problem)); }

  // Has `task` run at the end, once no more requests are served.
  void on_stop(std::function<Task<>()> task) { on_stop_ = std::move(task); }

  // Serves until SIGTERM or SIGINT. Then it fails readiness, goes on serving for `shutdown_delay` while
  // Kubernetes takes it out of its Service, and finishes the requests under way. A second signal ends it.
  Result<> run(const ListenAddress& address, const ListenAddress& metrics_address,
               Clock::duration shutdown_delay);

 private:
  std::string problem() const;
  Task<> stop_on_signal(Clock::duration delay);
  Task<> stop_after(Clock::duration delay);

  asio::io_context io_{1};
  Metrics metrics_;
  HttpServer server_;
  HttpServer monitoring_;
  std::vector<std::function<std::string()>> checks_;
  std::function<Task<>()> on_stop_;
  bool stopping_ = false;
};

}  // namespace rayberth
