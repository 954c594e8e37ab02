#pragma once

#include "extender/job_writer.h"
#include "extender/node_closer.h"
#include "extender/protocol/patches.h"
#include "kube/client/events.h"
#include "server/metrics.h"

namespace rayberth {

// Makes the API calls that the Scheduler asks for, in the background, and reports what came of them.
class Courier {
 public:
  // All but `report` must outlive it.
  Courier(ApiClient& client, Lease& lease, Metrics& metrics, const PlacementSettings& settings,
          FactSink report);

  void send(Wake wake);
  void send(const LiftGate& lift);
  void send(Bind bind, const Json& binding, bool of_gang);
  void send(Evict eviction) { spawn(client_->io(), evict(std::move(eviction), lease_->permit(true))); }
  void send(Vet request) { spawn(client_->io(), vet_and_report(std::move(request))); }
  void send(FindVolumes request) { spawn(client_->io(), find_volumes(std::move(request.pod))); }
  void send(Annotate change);
  void send(AnnotateJob change) { jobs_.send(std::move(change)); }
  void send(Suspend request) { jobs_.send(std::move(request)); }
  void send(Resume request) { jobs_.send(std::move(request)); }
  void send(const CloseNode& close) { closer_.send(close); }
  void send(const OpenNode& open) { closer_.send(open); }
  void send(const Warn& warning) { events_.warn(warning.pod, warning.reason, warning.message); }

  void send(const JobEvent& event) {
    if (!event.object.uid.empty())
      events_.record(event.object, event.reason, event.message, event.occasion, event.is_warning);
  }

  bool is_patching() const { return workers_ > 0; }
  NodeCloser& closer() { return closer_; }
  JobWriter& jobs() { return jobs_; }

 private:
  void hire();
  Task<> patch_pods();
  // Says whether nothing more need be done about it.
  Task<bool> patch(ApiRequest request, prometheus::Counter* sent);
  // The gate is lifted whatever comes of it.
  Task<> pin_zone(PodRef pod, ZonePin pin);
  Task<> vet_and_report(Vet request);
  Task<> find_volumes(PodRef pod);
  Task<> annotate();
  Task<Result<>> set_finalizer(Evict eviction, bool wanted, std::function<bool()> may_be_sent);
  Task<> evict(Evict eviction, Lease::Permit permit);
  Task<> bind(Bind bind, ApiRequest request, Lease::Permit permit);

  ApiClient* client_;
  Lease* lease_;
  FactSink report_;
  NodeCloser closer_;
  JobWriter jobs_;
  EventRecorder events_;
  prometheus::Counter* wakes_;
  prometheus::Counter* lifts_;
  PatchQueue patches_;
  std::deque<Annotate> annotations_;  // In order; the first is on its way.
  int workers_ = 0;
};

}  // namespace rayberth
