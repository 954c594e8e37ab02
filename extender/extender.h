#pragma once

#include "extender/courier.h"
#include "extender/feeds.h"
#include "extender/protocol/wire.h"
#include "kube/client/rights.h"
#include "labels/ray_pod.h"
#include "server/http_server.h"

namespace rayberth {

// kube-scheduler's verbs, translated to and from the engine.
class Extender {
 public:
  // All but `config` must outlive it.
  Extender(ApiClient& client, HttpServer& server, Metrics& metrics, Config config);

  static ServerLimits limits();
  static std::vector<Right> rights();

  // For the caller to run and to monitor.
  std::vector<Watch*> watches() { return feeds_.watches(); }

 private:
  // What bind needs to stamp a Ray pod, kept from filter since a bind request has only names.
  struct Unstamped {
    RayPod labels;
    StringMap stamp;
  };

  Task<HttpResponse> filter(std::string_view body);
  HttpResponse prioritize(std::string_view body);
  HttpResponse preempt(std::string_view body);
  Task<HttpResponse> bind(std::string_view body);

  Task<> await_siblings(const PodNeeds& member);
  Task<> await_nominations();
  Task<std::string> try_bind(const BindRequest& request);
  Json binding_for(const BindRequest& request) const;
  void tick();
  // Call after anything that can change the engine.
  void follow_up();

  ApiClient* client_;
  Engine engine_;
  Feeds feeds_;
  Courier courier_;
  Signal barrier_;
  uint64_t barriers_moved_ = 0;
  bool woke_refused_pods_ = false;
  std::unordered_map<std::string, Unstamped> unstamped_;       // By UID.
  std::array<prometheus::Counter*, kRefusalCount> answers_{};  // By refusal.
  std::map<std::string_view, prometheus::Counter*> binds_;     // By result.
  std::map<std::string_view, prometheus::Counter*> preemptions_;
};

}  // namespace rayberth
