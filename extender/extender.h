#pragma once

#include <set>

#include "extender/courier.h"
#include "extender/history_keeper.h"
#include "extender/protocol/verbs.h"
#include "kube/client/rights.h"
#include "server/http_server.h"

namespace rayberth {

// Connects the Scheduler to kube-scheduler's calls, to the API server and to the clock.
class Extender {
 public:
  // All but `config` must outlive it.
  Extender(ApiClient& client, HttpServer& server, Metrics& metrics, Lease& lease, Config config);

  static ServerLimits limits();
  static std::vector<Right> rights();

  // For the caller to run and to monitor.
  std::vector<Informer*> watches();
  // Once no more calls are served: gives up the lead, and leaves no node closed and no job suspended for
  // good.
  Task<> stop();

 private:
  struct OpenBind {
    explicit OpenBind(asio::io_context& io) : answered(io) {}

    Signal answered;
    std::string error;
    bool of_gang = false;
  };

  Task<HttpResponse> filter(std::string_view body);
  HttpResponse prioritize(std::string_view body);
  Task<HttpResponse> preempt(std::string_view body);
  Task<HttpResponse> bind(std::string_view body);

  void apply(Fact fact);
  void update_leading();
  // Call after anything that can change the Scheduler.
  void advance_alarm();
  Task<> drive();
  void run_once();
  void send(const Bind& bind);
  void answer(const AnswerBind& answer);

  ApiClient* client_;
  Lease* lease_;
  Scheduler scheduler_;
  Verbs verbs_{scheduler_};
  Feeds feeds_;
  Courier courier_;
  HistoryKeeper history_;
  Signal alarm_;
  Time alarm_time_;
  std::map<uint64_t, OpenBind> open_binds_;  // By ticket.
  uint64_t last_ticket_ = 0;
  std::set<uint64_t> landing_;  // The tickets of gangs' members whose Bindings are on their way.
  Signal all_landed_;
  bool led_ = false;   // As the log has it.
  uint64_t term_ = 0;  // In which the Scheduler's plans were made.
  bool stopped_ = false;

  std::array<prometheus::Counter*, kRefusalCount> answers_{};  // By refusal.
  std::vector<prometheus::Counter*> binds_;                    // By AnswerBind::Result.
  std::map<std::string_view, prometheus::Counter*> preemptions_;
};

}  // namespace rayberth
