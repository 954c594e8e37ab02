#pragma once

// What an HttpServer shares with its connections. For this folder only.

#include <list>

#include "runtime/socket.h"
#include "server/http_server.h"
#include "server/memory_budget.h"

namespace rayberth {

inline constexpr const char* kRequestsName = "rayberth_http_requests_total";
inline constexpr const char* kRequestsHelp = "Requests answered, by route and status code.";

struct HttpServer::State {
  struct Route {
    std::string method;
    HttpServer::Handler handler;
    prometheus::Counter* succeeded = nullptr;
    prometheus::Histogram* latency = nullptr;
  };

  State(asio::io_context& context, ServerLimits given, Metrics* registry)
      : io(&context), acceptor(context), limits(given), metrics(registry), budget(given.large_body_bytes) {}

  static Task<> accept(std::shared_ptr<State> self);
  // Runs for as long as a body waits its turn.
  static Task<> drop_dawdlers(std::shared_ptr<State> self);
  // A reply exists before it can be weighed. To bound the overdraft, the oldest that nobody takes are
  // dropped.
  void drop_untaken_replies();

  asio::io_context* io;
  asio::ip::tcp::acceptor acceptor;
  ServerLimits limits;
  Metrics* metrics;
  std::map<std::string, Route, std::less<>> routes;
  Strings hosts;  // In lower case; empty allows any.
  bool wants_tls = false;
  std::shared_ptr<asio::ssl::context> tls;
  std::list<Session*> sessions;  // The one that has gone longest without a reply is first.
  MemoryBudget budget;
  bool watching_dawdlers = false;
  bool draining = false;
};

}  // namespace rayberth
