#pragma once

#include "placement/binding/filter.h"
#include "placement/binding/node_announcer.h"
#include "placement/binding/requeues.h"
#include "placement/binding/sightings.h"
#include "placement/report/explanation.h"
#include "placement/report/report.h"
#include "placement/reporting/stats.h"
#include "placement/reviewer.h"

namespace rayberth {

// Decides where pods go, and when. The extender, `explain`, `simulate` and the tests all drive it the same
// way: apply what happens, call run() no later than next_deadline(), and carry out what that returns.
//
// It does no I/O and reads no clock. Not thread-safe.
class Scheduler {
 public:
  explicit Scheduler(Config config) : config_(std::move(config)) {}
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  void apply(Fact fact, Time now);
  // Those of the objects that it has of this kind, under which it is told of their end.
  void visit_keys(Kind kind, std::string_view api_kind, const KeySink& take) const {
    cluster_.visit_keys(kind, api_kind, take);
  }

  // A filter or preempt call shows that our kube-scheduler leads.
  FilterAnswer apply(const FilterCall& call, Time now);
  // The offered nodes that are as good as any.
  Nodes apply(const PrioritizeCall& call, Time now);
  // The one candidate to carry out, or null.
  const Candidate* apply(const PreemptCall& call, Time now);

  Effects run(Time now);
  // May lie in the past.
  Time next_deadline() const;

  // For a caller that only asks what would happen. Each takes the lead afresh, and runs its passes at this
  // one moment until nothing more happens, with no effects.
  Report report(const Knowledge& known, Time now);
  PodReport report_on_pod(const std::string& uid, const Knowledge& known, Time now);
  WorkloadsReport report_on_workloads(const Strings& ids, const Knowledge& known, Time now);

  // Of the jobs that are stuck outside the queue.
  std::vector<JobNotice> report_notices(Time now) const;
  // Whether the pods show that no leader looks after them.
  bool seems_unattended(const Knowledge& known, Time now) const;

  const Config& config() const { return config_; }
  const Workloads& workloads() const { return cluster_.workloads(); }
  bool is_pending(const std::string& uid) const {
    return cluster_.pod(uid) != nullptr && cluster_.pod(uid)->pending;
  }
  Stats stats(Time now) const;
  // For a leader. The revision rises with every change but that of the time.
  History history(Time now) const;
  uint64_t history_revision() const { return history_revision_ + cluster_.penalties_revision(); }
  bool leads() const { return leading_; }
  const Snapshot& view() const { return view_; }

 private:
  // In scheduler.cc.
  void plan_queue(Time now);
  void sort(Time now);
  void sort_after_grant(const Gang& gang, Time now);
  int64_t review(Time now);
  void count_usage(Time now);
  void learn_from(const std::string& uid, Time now);
  void weigh_changes(Time now);
  void forget_unwatched(Time now);
  void review_health(Time now);
  void put_pod(PodNeeds pod, Time now);
  void dispatch(const ClusterEvents& events, Time now);
  void settle(const PodSettled& pod, Time now);
  void set_leading(bool leading, Time now);
  void recover(Time now);

  // In scheduler_calls.cc. It says whether the pod is in the queue, as it is unless the watch has shown that
  // it is no longer pending.
  bool receive(const PodNeeds& pod, Time now);
  // Says whether all that are ahead of the single pod have had their turns.
  bool catch_up(const std::string& uid, Time now);
  FilterAnswer answer(const FilterCall& call, Time now);
  const Candidate* preempt_for(const Gang& gang, const PreemptCall& call, Time now);

  // In scheduler_reports.cc.
  void forecast(Time now);

  const Config config_;
  Effects effects_;
  Cluster cluster_{config_};
  Scorer scorer_{cluster_};
  FairShare fair_share_{cluster_};
  RunTimes run_times_{cluster_};
  Queue queue_{cluster_, fair_share_, run_times_};
  Reservations reservations_{cluster_, queue_};
  const Snapshot view_{cluster_, queue_, reservations_, scorer_, fair_share_, run_times_};
  Sightings sightings_;
  RecentBindings recent_bindings_;
  Taints taints_;
  Nominator nominator_{cluster_, taints_, effects_};
  Announcer announcer_{cluster_, queue_, nominator_, effects_};
  NodeAnnouncer node_announcer_{cluster_, effects_};
  Binder binder_{cluster_, queue_, nominator_, announcer_, effects_};
  Probe probe_{view_, queue_, nominator_};
  Filter filter_{view_, queue_, reservations_, scorer_, binder_, nominator_};
  Evictor evictor_{cluster_, queue_, reservations_, taints_, binder_, nominator_, announcer_, effects_};
  Requeues requeues_{cluster_, queue_.waits(), effects_};
  Turns turns_{view_, queue_, reservations_, scorer_, binder_, probe_, nominator_, announcer_};
  Reviewer reviewer_{view_, cluster_, queue_, reservations_, evictor_, nominator_, announcer_, turns_};

  bool leading_ = false;
  bool owes_review_ =
      false;  // A reservation is to pass to another gang, and until then nobody is granted room.
  uint64_t intrusions_ = 0;
  uint64_t history_revision_ = 0;
  int64_t gpus_to_resort_ = 0;  // When so many more have been granted, tenants are weighed again.
  Time rests_until_;
  Time next_window_;
  uint64_t window_revision_ = 0;  // The queue's, when gates were last lifted.
};

}  // namespace rayberth
