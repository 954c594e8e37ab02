#pragma once

#include "placement/plan/clearing.h"
#include "placement/policy/runtime.h"

// Who may be evicted, and at what cost.
namespace rayberth {

// Whom a pod or gang may evict.
struct Preemptor {
  int32_t priority = 0;
  bool preempts = false;  // Pods of lower priority.
  bool overruns = false;  // Pods of no higher priority that overrun.
  bool reclaims = false;  // Jobs that finished long enough ago, and gangs that have never started.

  // Of the job that evicts.
  std::string namespace_name;
  std::string workload_id;
  std::string job;
  std::string helper;
  bool by_kueue = false;
  Time last_chance = Time::max();

  std::set<std::string> spared;  // These two are UIDs.
  std::set<std::string> doomed;  // Another job is about to evict them.

  bool outranks(const PodState& pod) const { return preempts && pod.priority < priority; }
};

enum class EvictionCause : uint8_t { kPriority, kOverrun, kMove, kNodeLeaving, kFinished, kNeverStarted };
using EvictionCounts = std::array<uint64_t, 6>;  // By cause.

// Of a job that is requeued: unless it has itself to blame.
constexpr bool keeps_its_wait(EvictionCause cause) {
  return cause != EvictionCause::kOverrun && cause != EvictionCause::kNeverStarted;
}

// The priority with which these pending pods evict: that of their lowest worker. Nothing if they never do.
std::optional<int32_t> evicts_as(const Strings& uids, const Cluster& cluster);

// One that says whose it is, and allows nothing yet.
Preemptor preemptor_for(const PodTraits& pod, const Cluster& cluster);

// Whether the pod is a part of the preemptor's own job.
bool is_own(const PodTraits& pod, const Preemptor& preemptor, const Cluster& cluster);
// Whether the pod, bound or not, is out of the job's reach whatever their priorities.
bool is_shielded(const PodState& pod, const Preemptor& preemptor, const Cluster& cluster);

// Whether it could be evicted for priority, and no budget could stand in the way.
bool is_preemptible(const PodState& pod, const Preemptor& preemptor, const Cluster& cluster, Time now);
// The same with nobody else: a gang's member, or a leader, may have company that cannot be evicted.
bool can_go_at_once(const PodState& pod, const Preemptor& preemptor, const Cluster& cluster, Time now);

// Under which rule a victim of the preemptor's goes.
EvictionCause cause_for(const PodState& victim, const Preemptor& preemptor, const Cluster& cluster, Time now);

// Whether all these pods may go at once.
bool budgets_allow(const PodEntries& pods, const Cluster& cluster);

// Weighs victims under one preemptor, while the cluster stays as it is. Both must outlive it.
class VictimEvaluator {
 public:
  VictimEvaluator(const Preemptor& preemptor, const Cluster& cluster, Time now);

  // Of the pod and all that is lost with it. Nothing if it cannot be counted on to go.
  std::optional<Harm> appraise(const PodEntry& victim);
  // Of what is lost with the victims: the pods that may not go, or are too many for their budget.
  PodEntries objections_to(const PodEntries& victims);
  Harm harm_of(const PodEntries& victims);

  // Whether it has spared a pod that a job of the same shape might have evicted.
  bool has_made_exceptions() const { return has_made_exceptions_; }

 private:
  // Of the workers that one workload loses.
  struct Run {
    Time start = Time::max();  // Of the first.
    bool overruns = false;     // Some of them do.
  };

  bool may_be_chosen(const PodState& pod) const;
  bool may_go(const PodEntry& loss, const Run& run);
  bool is_in_time(Time gone_by);
  const std::vector<const Budget*>& budgets_of(const PodEntry& pod);

  const Preemptor* preemptor_;
  const Cluster* cluster_;
  Time now_;
  bool has_made_exceptions_ = false;
  std::map<const Budget*, int64_t> spent_;  // On the doomed.
  std::map<std::pair<const PodTraits*, Readiness>, std::vector<const Budget*>> budgets_;
  std::unordered_map<std::string, std::optional<Harm>> whole_gangs_;
};

}  // namespace rayberth
