#pragma once

#include "extender/feeds.h"
#include "extender/protocol/patches.h"
#include "kube/client/events.h"
#include "server/metrics.h"

namespace rayberth {

// Makes the API calls that the Scheduler asks for, in the background, and reports what came of them.
class Courier {
 public:
  // `client` and `metrics` must outlive it.
  Courier(ApiClient& client, Metrics& metrics, FactSink report);

  void send(Wake wake);
  void send(const LiftGate& lift);
  void send(Bind bind, const Json& binding);
  void send(Evict eviction) { spawn(client_->io(), evict(std::move(eviction))); }
  void send(const Warn& warning) { events_.warn(warning.pod, warning.reason, warning.message); }

  bool is_patching() const { return workers_ > 0; }

 private:
  void hire();
  Task<> patch_pods();
  // Says whether nothing more need be done about it.
  Task<bool> patch(ApiRequest request, prometheus::Counter* sent);
  // The gate is lifted whatever comes of it.
  Task<> pin_zone(PodRef pod, ZonePin pin);
  Task<> evict(Evict eviction);
  Task<> bind(Bind bind, ApiRequest request);

  ApiClient* client_;
  FactSink report_;
  EventRecorder events_;
  prometheus::Counter* wakes_;
  prometheus::Counter* lifts_;
  PatchQueue patches_;
  int workers_ = 0;
};

}  // namespace rayberth
