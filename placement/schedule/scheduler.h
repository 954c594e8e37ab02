#pragma once

#include <deque>

#include "placement/schedule/explanation.h"
#include "placement/schedule/queue.h"
#include "placement/schedule/sightings.h"
#include "placement/schedule/status.h"

namespace rayberth {

// Decides where pods go, and when. The extender, `explain`, `simulate` and the tests all drive it the same
// way: apply what happens, call run() no later than next_deadline(), and carry out what that returns.
//
// It does no I/O and reads no clock. Not thread-safe.
class Scheduler {
 public:
  explicit Scheduler(Config config) : books_(std::move(config)) {}

  void apply(Fact fact, Time now);
  // A filter or preempt call shows that our kube-scheduler leads.
  FilterAnswer apply(const FilterCall& call, Time now);
  // The offered nodes that are as good as any.
  Nodes apply(const PrioritizeCall& call, Time now);
  // The one candidate to carry out, or null.
  const Candidate* apply(const PreemptCall& call, Time now);
  Explanation apply(const ExplainCall& call, Time now);

  Effects run(Time now);
  // May lie in the past.
  Time next_deadline() const;
  // For a caller that only asks what would happen. It takes the lead afresh, and plans all that waits at this
  // one moment, with no rest and no effects. The books then hold what a leader would have promised and
  // reserved.
  void forecast(Time now);
  Strings keys(Kind kind, std::string_view api_kind) const;
  Status status(Time now) const { return status_of(books_, now); }

  const Books& books() const { return books_; }

 private:
  void erase(Kind kind, const std::string& key, Time now);
  void set_leading(bool leading, Time now);
  void recover(Time now);
  // Null if the watch has shown that the pod is no longer pending.
  Member* receive(const PodNeeds& pod, Time now);
  FilterAnswer answer(const FilterCall& call, Member& member, Time now);

  void ring_alarms(Time now);
  void repeat_lost_patches(Time now);
  void forget_hearsay(Time now);
  void advance_line(Time now);
  void rank(Time now);
  // Returns the work that it took.
  int64_t review(Time now);
  void weigh_changes(Time now);

  Books books_;
  Queue queue_{books_};
  Sightings sightings_;
  std::deque<std::pair<Time, std::string>> lost_patches_;
  Time resting_until_;
  Time next_window_;
  Time next_review_;  // Of the reservations: the earliest, and when one is due though nothing has happened.
  Time review_due_ = Time::max();
};

}  // namespace rayberth
