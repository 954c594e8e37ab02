#pragma once

#include <boost/container/flat_set.hpp>

#include "placement/queue/queued_pod.h"
#include "placement/queue/waits.h"
#include "placement/tenancy/fair_share.h"
#include "placement/tenancy/run_times.h"

namespace rayberth {

// The pending pods that are ours, their gangs, and the order of those. A gang that waits is active, and so is
// planned in the next pass; or backs off until its alarm; or is unschedulable until an event may have helped.
//
// References stay valid until the pod is removed or the gang is formed anew.
class Queue {
 public:
  struct Earlier {
    bool operator()(const Gang* a, const Gang* b) const { return a->key < b->key; }
  };
  // Flat, since it is walked far more often than changed.
  using Gangs = boost::container::flat_set<const Gang*, Earlier>;

  // All must outlive it.
  Queue(const Cluster& cluster, const FairShare& fair_share, const RunTimes& run_times)
      : cluster_(&cluster), fair_share_(&fair_share), run_times_(&run_times), waits_(cluster) {}

  // Whether the pod's scheduler will come to us for a node.
  bool serves(const PodNeeds& pod) const {
    return cluster_->settings().is_our_scheduler(pod.scheduler_name) || callers_.contains(pod.scheduler_name);
  }
  void serve(const std::string& scheduler_name) { callers_.insert(scheduler_name); }

  // For a pending pod that is new or has changed, or whose workload has. A single pod is in its gang of one
  // at once; any other, after form(). Says whether the pod is in the queue.
  bool add(const PodNeeds& pod, Time now);
  // Each takes the pod out of its gang, and drops one that is left empty.
  void detach(const std::string& uid);
  void remove(const std::string& uid);
  void clear();

  const QueuedPod* find(const std::string& uid) const;
  const QueuedPod& at(const std::string& uid) const { return pods_.at(uid); }
  const std::unordered_map<std::string, QueuedPod>& pods() const { return pods_; }
  // Null for a pod that is not in the queue, or is in none.
  const Gang* gang_of(const std::string& uid) const;
  const PodTraits& traits_of(const Gang& gang) const { return *cluster_->pod(gang.members.front())->traits; }
  Job job_of(const Gang& gang) const { return cluster_->job_of(traits_of(gang)); }
  // Whether a single pod waits for room, and so is planned in its turn. Others are simply answered when
  // kube-scheduler comes with them.
  bool takes_turns(const std::string& uid) const;

  void note_told(const std::string& uid, Refusal refusal) { pods_.at(uid).told = refusal; }
  PodBackoff& backoff(const std::string& uid) { return pods_.at(uid).backoff; }
  NodeVerdicts& verdicts(const std::string& uid) { return pods_.at(uid).verdicts; }
  EvictionBackoff& evictions(const std::string& uid) { return pods_.at(uid).evictions; }

  const Waits& waits() const { return waits_; }
  Waits& waits() { return waits_; }

  // The workload's gangs, if it has any that wait, may not be acted on until they are formed again.
  void note_changed(const std::string& workload_id);
  bool is_formed() const { return unformed_.empty(); }
  // Activates the gangs that have changed. Returns how many pods the largest of those workloads has waiting.
  size_t form(Time now);

  // The gangs that gather or wait, and those that are held or binding.
  const Gangs& waiting() const { return waiting_; }
  const Gangs& granted() const { return granted_; }
  // Of every tenant that has a waiting gang, even one that wants none.
  const TenantGpus& waiting_gpus() const { return waiting_gpus_; }
  // Whether tenants' usage has had a part in the order.
  bool weighs_tenants() const { return !standings_.empty(); }
  // Weighs the waiting gangs anew, and puts them in order. Says whether that has changed it.
  bool sort(Time now);
  Time sorted_at() const { return sorted_at_; }

  void enter(const Gang& gang, Phase phase);
  // What goes with the gang's phase. Null if it is in another.
  template <class OnePhase>
  OnePhase* edit(const Gang& gang) {
    return std::get_if<OnePhase>(&own(gang).phase);
  }

  void activate(const Gang& gang) { active_.insert(&gang); }
  const Gang* first_active() const { return active_.empty() ? nullptr : *active_.begin(); }
  // As its turn begins.
  void deactivate(const Gang& gang);
  // Gives the gang a diagnosis that stands, its own or with `shares` that of a gang like it, if there is one.
  void recall_diagnosis(const Gang& gang, ReservationSet kept_off, bool shares);
  void put_diagnosis(const Gang& gang, Diagnosis diagnosis, bool shares);
  // Records why the gang has no room.
  void note_reason(const Gang& gang, const Reason& reason, Time now);

  // A gang has one alarm, the earliest asked for. Whoever it rings for sets the next.
  void remind(const Gang& gang, Time time);
  Time next_alarm() const { return alarms_.empty() ? Time::max() : alarms_.begin()->first; }
  const Gang* take_alarm(Time now);

  // It rises whenever a gang has had its turn, or has come or gone.
  uint64_t revision() const { return revision_; }

 private:
  // One workload's waiting gangs, by GangSpec::key.
  using Family = std::map<std::string, const Gang*>;

  // Every gang is in gangs_, and a lookup is dear.
  static Gang& own(const Gang& gang) { return const_cast<Gang&>(gang); }
  QueuedPod& join(const std::string& uid);
  Gang& create(GangSpec spec, Time now);
  void form_family(const std::string& workload_id, Time now);
  // `before`, unless it is null, has just been weighed.
  void weigh(Gang& gang, const Gang* before = nullptr) const;
  void count(const Gang& gang, int64_t more);
  void unlist(const Gang& gang);
  void drop(const Gang& gang);

  const Cluster* cluster_;
  const FairShare* fair_share_;
  const RunTimes* run_times_;
  std::set<std::string> callers_;  // Other scheduler names that filter has been called for.
  std::unordered_map<std::string, QueuedPod> pods_;
  std::unordered_map<uint64_t, Gang> gangs_;
  Gangs waiting_;
  Gangs granted_;
  std::set<const Gang*, Earlier> active_;
  std::unordered_map<std::string, Family> families_;
  std::set<std::string> unformed_;
  std::set<std::pair<Time, uint64_t>> alarms_;
  Diagnoses diagnoses_;
  Waits waits_;
  uint64_t serial_ = 0;
  uint64_t formations_ = 0;
  uint64_t revision_ = 0;
  Time sorted_at_;
  std::unordered_map<std::string, Standing> standings_;  // As of then.
  TenantGpus waiting_gpus_;
  // These two count waiting gangs.
  std::unordered_map<std::string, int64_t> tenants_;
  std::map<std::chrono::seconds, int64_t> limits_;
};

}  // namespace rayberth
