#pragma once

#include "extender/feeds.h"
#include "extender/lease.h"
#include "kube/client/events.h"
#include "server/metrics.h"

namespace rayberth {

// Follows the ConfigMap rayberth-history, beside the Lease, and writes it while the Scheduler leads.
class HistoryKeeper {
 public:
  // All but `report` must outlive it.
  HistoryKeeper(ApiClient& client, Lease& lease, Metrics& metrics, const Scheduler& scheduler,
                FactSink report);

  Informer& watch() { return watch_; }
  // Never ends.
  Task<> run();
  // If it leads, and has anything new.
  Task<> save();

 private:
  void take(const Json& config_map);
  void announce(const std::string& problem);
  Task<Result<>> write(Json data);

  ApiClient* client_;
  Lease* lease_;
  const Scheduler* scheduler_;
  FactSink report_;
  EventRecorder events_;
  Informer watch_;
  HistoryState state_ = HistoryState::kMissing;
  std::string uid_;
  std::string announced_;
  bool is_unwritten_ = false;  // The last write failed.
  uint64_t saved_revision_ = 0;
  Clock::time_point rests_until_;
  Clock::time_point stale_at_;
};

}  // namespace rayberth
