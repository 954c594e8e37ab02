#pragma once

#include <deque>

#include "extender/feeds.h"
#include "extender/lease.h"
#include "placement/binding/effects.h"

namespace rayberth {

// Resumes a job that has our mark. `may_be_sent` can be empty.
Task<Result<Resumption::Outcome>> resume_job(ApiClient* client, ObjectRef job,
                                             std::function<bool()> may_be_sent);

// Suspends, resumes and annotates users' jobs, in the background.
class JobWriter {
 public:
  // All but `report` must outlive it.
  JobWriter(ApiClient& client, Lease& lease, const PlacementSettings& settings, FactSink report)
      : client_(&client), lease_(&lease), settings_(&settings), report_(std::move(report)) {}

  void send(Suspend request) { spawn(client_->io(), suspend(std::move(request), lease_->permit(true))); }
  void send(Resume request) { spawn(client_->io(), resume(std::move(request.job), lease_->permit(false))); }
  void send(AnnotateJob change);

  // For an extender that stops. Its successor may be of a release that resumes no job, or there may be none.
  Task<> hand_over();

 private:
  Task<> suspend(Suspend request, Lease::Permit permit);
  Task<> resume(ObjectRef job, Lease::Permit permit);
  Task<> annotate();

  ApiClient* client_;
  Lease* lease_;
  const PlacementSettings* settings_;
  FactSink report_;
  std::deque<AnnotateJob> annotations_;         // In order; the first is on its way.
  std::map<std::string, ObjectRef> suspended_;  // By UID, from before the write until we have resumed it.
  int suspending_ = 0;
};

}  // namespace rayberth
