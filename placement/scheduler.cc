#include "placement/scheduler.h"

#include "placement/actions/drain.h"
#include "placement/binding/gates.h"

namespace rayberth {
namespace {

using std::chrono::milliseconds;

// After this much work the queue rests for as long again, so that calls are answered meanwhile.
constexpr int64_t kBudget = 20'000;
// Forming the gangs of a workload with many waiting pods is dear, and each of its pods' events calls for
// it.
constexpr size_t kManyPods = 600;
constexpr auto kRestForAPod = std::chrono::microseconds(100);
constexpr auto kLongestRest = milliseconds(1000);

constexpr auto kSortPeriod = milliseconds(100);
constexpr auto kWindowPeriod = milliseconds(200);

bool frees_a_reserved_node(const Cluster::Changes& changes, const Reservations& reservations) {
  return std::ranges::any_of(reservations.all(), [&](const Reservation& one) {
    return !one.evicts() && std::ranges::any_of(changes.freed_nodes, [&](const std::string& name) {
      return one.room_on(name) != nullptr;
    });
  });
}

}  // namespace

Effects Scheduler::run(Time now) {
  // 1. Close and open nodes for their health. End the holds and Bindings whose time is up, or whose nodes are
  // spoilt.
  review_health(now);
  binder_.ring_alarms(now);
  // 2. Make up for what went astray.
  nominator_.wake_due(now);
  forget_unwatched(now);
  // 3. Form gangs and put them in order. Reserve or evict for those that do not fit, and plan those that may.
  plan_queue(now);
  // 4. Send the evictions that are due, and resume the jobs that are requeued. Close the nodes that are being
  // cleared, and open the others. Note the waits and the reservations.
  if (leading_) evictor_.run(now);
  requeues_.run(now);
  for (auto& [workload, value] : queue_.waits().take_notes(now))
    effects_.emplace_back(
        AnnotateJob{static_cast<const ObjectRef&>(*workload), kGroupWaitsStatus, std::move(value)});
  if (queue_.first_active() == nullptr && !owes_review_ && queue_.is_formed()) evictor_.publish();
  // 5. Show node autoscalers the first of those that still wait.
  if (window_revision_ != queue_.revision() && now >= next_window_) {
    open_window(cluster_, queue_, nominator_, now);
    window_revision_ = queue_.revision();
    next_window_ = now + kWindowPeriod;
  }
  return std::exchange(effects_, {});
}

Time Scheduler::next_deadline() const {
  if (!effects_.empty() || binder_.has_doubts()) return {};
  const bool has_work =
      !queue_.is_formed() || queue_.first_active() != nullptr || cluster_.has_changes() || owes_review_;
  return std::min(
      {cluster_.next_health_review(), queue_.next_alarm(), sightings_.next_sweep(), evictor_.next_deadline(),
       nominator_.next_deadline(), requeues_.next_deadline(), queue_.waits().next_deadline(),
       std::max(rests_until_,
                has_work ? Time()
                         : std::min(turns_.next_retry(), std::max(reviewer_.due(), reviewer_.rests_until()))),
       window_revision_ != queue_.revision() ? next_window_ : Time::max()});
}

void Scheduler::plan_queue(Time now) {
  if (now < rests_until_) return;
  const size_t pods = queue_.form(now);
  turns_.retry(now);
  reviewer_.take(cluster_.changes());
  const bool is_due = now >= reviewer_.due();
  count_usage(now);
  if ((queue_.first_active() != nullptr || is_due) && now >= queue_.sorted_at() + kSortPeriod) sort(now);
  // Room that has come free is reserved before anyone is planned into it.
  const bool may_review =
      now >= reviewer_.rests_until() || frees_a_reserved_node(cluster_.changes(), reservations_);
  int64_t work = is_due && may_review ? review(now) : 0;
  for (weigh_changes(now); work < kBudget;) {
    const Gang* gang = queue_.first_active();
    bool reviews = owes_review_ && gang == nullptr;
    if (gang != nullptr) {
      const bool reserved = reservations_.of(*gang) != nullptr;
      const Turns::Turn turn = turns_.take(*gang, !owes_review_, now);
      work += turn.work;
      reviews = turn.is_put_off;
      owes_review_ |= gang->is_granted() ? reserved : !turn.is_put_off && reviewer_.is_next(*gang, now);
      gang->searches.considered |= owes_review_ && !turn.is_put_off;
      if (gang->is_granted()) sort_after_grant(*gang, now);
    } else if (!reviews) {
      break;
    }
    if (!reviews) continue;
    work += review(now);
    weigh_changes(now);
  }
  Time::duration rest{};
  if (queue_.first_active() != nullptr) rest = kTimeForANode * work;
  if (pods >= kManyPods) rest += kRestForAPod * pods;
  rests_until_ = now + std::min<Time::duration>(rest, kLongestRest);
}

void Scheduler::sort(Time now) {
  // Else one tenant would get all the room that comes free at once.
  constexpr int64_t kStepsOfUsage = 32;
  count_usage(now);
  if (!queue_.waiting().empty()) run_times_.survey(now);
  // Time alone reminds the reviewer of itself.
  if (queue_.sort(now) && (queue_.weighs_tenants() || !run_times_.is_empty())) reviewer_.note_new_order();
  reservations_.update_keys();
  gpus_to_resort_ = 0;
  for (const auto& [tenant, gpus] : cluster_.tenants().gpus()) gpus_to_resort_ += gpus;
  gpus_to_resort_ /= kStepsOfUsage;
}

void Scheduler::sort_after_grant(const Gang& gang, Time now) {
  gpus_to_resort_ -= gang.gpus;
  if (queue_.weighs_tenants() && gpus_to_resort_ <= 0) sort(now);
}

void Scheduler::count_usage(Time now) {
  for (const std::string& tenant : cluster_.take_changed_tenants()) {
    if (!leading_) return;
    ++history_revision_;
    fair_share_.note_changed(tenant, now);
    turns_.wake(tenant);
  }
}

void Scheduler::learn_from(const std::string& uid, Time now) {
  const PodState* pod = cluster_.pod(uid);
  const auto evicts_it = [&](const Reservation& one) { return one.victims.contains(uid); };
  if (leading_ && pod != nullptr && pod->node != nullptr &&
      std::ranges::none_of(reservations_.all(), evicts_it))
    run_times_.note_end(*pod, now);
}

History Scheduler::history(Time now) const {
  History history{.time = now, .penalties = cluster_.penalties()};
  history.penalties.prune(now);
  fair_share_.save(history);
  run_times_.save(history);
  return history;
}

// A search that costs more than the whole budget must not keep gangs from being planned.
int64_t Scheduler::review(Time now) {
  owes_review_ = false;
  return std::min(reviewer_.review(now), kBudget / 2);
}

void Scheduler::weigh_changes(Time now) {
  const Cluster::Changes changes = cluster_.take_changes();
  if (changes.empty()) return;
  reservations_.note_freed(changes.freed_nodes, now);
  turns_.wake(changes, now);
  filter_.wake_refused(changes);
}

void Scheduler::review_health(Time now) {
  const bool is_due = now >= cluster_.next_health_review();
  dispatch(cluster_.review_health(now), now);
  if (is_due && leading_) node_announcer_.run();
}

void Scheduler::forget_unwatched(Time now) {
  for (const std::string& uid : sightings_.sweep(now)) {
    if (cluster_.assumed(uid) != nullptr) continue;
    // If it exists after all, it must not be left asleep with nobody to wake it.
    if (nominator_.is_asleep(uid)) nominator_.wake(uid);
    sightings_.note_watched(uid);
    dispatch(cluster_.erase(Kind::kPod, uid), now);
    dispatch(cluster_.recount(now), now);
  }
}

void Scheduler::put_pod(PodNeeds pod, Time now) {
  const bool is_new = cluster_.pod(pod.uid) == nullptr;
  const ClusterEvents events = cluster_.put_pod(pod);
  if (is_new) scorer_.observe(pod, now);
  dispatch(events, now);
}

void Scheduler::apply(Fact fact, Time now) {
  const auto tell = [&](const ClusterEvents& events) { dispatch(events, now); };
  std::visit(Overloaded{
                 [&](NodeSeen& seen) { tell(cluster_.put_node(std::move(seen.node), now)); },
                 [&](PodSeen& seen) {
                   sightings_.note_watched(seen.pod.uid);
                   put_pod(std::move(seen.pod), now);
                 },
                 [&](WorkloadSeen& seen) {
                   tell(cluster_.put_workload(seen.uid, std::move(seen.workload), std::move(seen.job)));
                 },
                 [&](ParentJobSeen& seen) { tell(cluster_.put_parent_job(seen.uid, std::move(seen.job))); },
                 [&](const InterruptionSeen& seen) {
                   tell(cluster_.note_interruption(seen.node_name, seen.time, now));
                 },
                 [&](const RejectionSeen& seen) {
                   if (!seen.reason.empty() && recent_bindings_.take(seen.pod.uid))
                     cluster_.note_rejection(seen.node_name, seen.pod.namespace_name, seen.reason, now);
                 },
                 [&](BudgetSeen& seen) { tell(cluster_.put_budget(seen.uid, std::move(seen.budget))); },
                 [&](const NamespaceSeen& seen) { tell(cluster_.put_namespace(seen.name, seen.tenant)); },
                 [&](const HistorySeen& seen) {
                   if (leading_) return;
                   fair_share_.load(seen.history);
                   run_times_.load(seen.history);
                   cluster_.put_penalties(seen.history.penalties);
                 },
                 [&](const DevicesSeen& seen) { cluster_.put_devices(seen.key, seen.object); },
                 [&](const Gone& gone) {
                   if (gone.kind == Kind::kPod && is_pending(gone.key))
                     sightings_.note_deleted(gone.key, now);
                   if (gone.kind == Kind::kPod) learn_from(gone.key, now);
                   tell(cluster_.erase(gone.kind, gone.key));
                 },
                 [&](const Synced& all) { cluster_.note_synced(all.kind); },
                 [&](const Leading& lease) { set_leading(lease.leading, now); },
                 [&](const BindCall& call) {
                   review_health(now);
                   recent_bindings_.add(call.pod.uid);
                   binder_.take(call, now);
                 },
                 [&](const BindResult& result) { binder_.take(result, now); },
                 [&](const EvictResult& result) { evictor_.take(result, now); },
                 [&](const SuspendResult& result) { evictor_.take(result, now); },
                 [&](const ResumeResult& result) { requeues_.take(result, now); },
                 [&](const VetResult& result) { evictor_.take(result, now); },
                 [&](const VolumesFound& found) { evictor_.take(found); },
                 [&](const CloseResult& result) {
                   if (leading_) evictor_.take(result, now);
                 },
                 [&](PatchLost& lost) { nominator_.note_lost(std::move(lost.uid), now); },
             },
             fact);
  tell(cluster_.recount(now));
  count_usage(now);
}

void Scheduler::dispatch(const ClusterEvents& events, Time now) {
  const auto enqueue = [&](const std::string& uid) {
    if (const PodNeeds& pod = cluster_.pending(uid); !pod.deleting) binder_.enqueue(pod, now);
  };
  const Overloaded take{
      [&](const NodeChanged& node) {
        binder_.take(node);
        probe_.take(node);
        // Only at the notice: a pod that is put there later has no work to save, and would
        // come back in a loop.
        if (node.begins_to_evict) evictor_.commit_drain(plan_drain(*cluster_.node(node.name), config_), now);
      },
      [&](const PodPending& pod) { binder_.take(pod, now); },
      [&](const PodRecounted& pod) { enqueue(pod.uid); }, [&](const PodSettled& pod) { settle(pod, now); },
      // The pods that wait count on those that are placed.
      [&](const PodRegrouped& pod) {
        queue_.note_changed(pod.old_workload_id);
        queue_.note_changed(pod.workload_id);
      },
      [&](const WorkloadChanged& workload) {
        queue_.waits().take(workload, now);
        announcer_.take(workload);
        std::ranges::for_each(cluster_.pending_pods(workload.id), enqueue);
      },
      [&](const NamespaceChanged& changed) {
        for (const std::string& uid : keys_of(queue_.pods())) {
          if (cluster_.pending(uid).namespace_name == changed.name) enqueue(uid);
        }
      },
      [&](const ParentJobChanged& job) { requeues_.take(job, now); }, [](const OutlookChanged&) {}};
  for (const ClusterEvent& event : events) {
    if (const auto* pod = std::get_if<PodRecounted>(&event); pod != nullptr && !pod->had_gpus)
      scorer_.observe(cluster_.pending(pod->uid), now);
    if (!leading_) continue;
    std::visit(take, event);
    reviewer_.take(event);
  }
}

void Scheduler::settle(const PodSettled& pod, Time now) {
  if (pod.is_newly_bound && cluster_.assumed(pod.uid) == nullptr)
    intrusions_ += reservations_.count_intrusions(*cluster_.pod(pod.uid));
  if (pod.is_newly_bound && queue_.find(pod.uid) != nullptr) announcer_.note_bound(pod.workload_id, pod.uid);
  if (const Gang* gang = queue_.gang_of(pod.uid)) {
    if (pod.is_newly_bound) fair_share_.note_started(gang->tenant, now - gang->key.since);
    // It may have kept a part of its tenant's maxGpus.
    if (!gang->is_granted()) turns_.wake(gang->tenant);
  }
  if (pod.has_gone) evictor_.forget(pod.uid);
  queue_.waits().take(pod, now);
  queue_.note_changed(pod.workload_id);
  binder_.take(pod, now);
}

void Scheduler::set_leading(bool leading, Time now) {
  if (leading) review_health(now);
  if (std::exchange(leading_, leading) == leading) return;
  if (leading) {
    // The date may have been put back since we last led.
    rests_until_ = next_window_ = {};
    reviewer_.hurry();
    nominator_.clear();
    taints_.begin(now);
    cluster_.take_changed_tenants();
    fair_share_.begin(now);
    return recover(now);
  }
  fair_share_.end(now);
  const std::string cause = "this extender's kube-scheduler no longer leads";
  for (Effect& effect : effects_) {
    if (const auto* bind = std::get_if<Bind>(&effect); bind != nullptr && !bind->dry_run)
      effect = AnswerBind{bind->call.ticket, AnswerBind::Result::kRefused, cause};
  }
  std::erase_if(effects_, [](const Effect& effect) {
    return !std::holds_alternative<AnswerBind>(effect) && !std::holds_alternative<Warn>(effect) &&
           !std::holds_alternative<JobEvent>(effect);
  });
  binder_.clear(cause);
  queue_.clear();
  reservations_.take_all();
  evictor_.clear();
  requeues_.clear();
  announcer_.clear();
  node_announcer_.clear();
  nominator_.clear();
  taints_ = {};
}

// Whoever led before may have died among a gang's Bindings. Such gangs come first in the order, and get their
// room before any call is answered.
void Scheduler::recover(Time now) {
  for (const NodeState* node : cluster_.nodes()) evictor_.commit_drain(plan_drain(*node, config_), now);
  for (const auto& [id, workload] : cluster_.workloads().all()) {
    queue_.waits().take(WorkloadChanged{id}, now);
    announcer_.take(WorkloadChanged{id});
  }
  node_announcer_.run();
  std::vector<const PodNeeds*> pods;
  for (const auto& [uid, pod] : cluster_.pods()) {
    if (pod.pending && !pod.deleting && queue_.gang_of(uid) == nullptr) pods.push_back(pod.pending.get());
  }
  std::ranges::sort(pods, {},
                    [](const PodNeeds* pod) { return std::tie(pod->progress.created, pod->name, pod->uid); });
  for (const PodNeeds* pod : pods) {
    binder_.enqueue(*pod, now);
    // Whoever led before may have refused it, and taken the duty to wake it along.
    if (queue_.gang_of(pod->uid) != nullptr && pod->progress.verdict != SchedulerVerdict::kNone)
      nominator_.wake(pod->uid);
  }
  queue_.form(now);
  if (!queue_.waiting().empty()) sort(now);
  for (const Gang* gang = nullptr;
       (gang = queue_.first_active()) != nullptr && gang->key.precedence == Precedence::kCompletes;)
    turns_.take(*gang, true, now);
  // The reservations of the last leader stand again before anyone else is planned into their room.
  for (const auto& [uid, queued] : queue_.pods()) {
    if (queued.gang == nullptr || queued.gang->is_granted() || cluster_.pending(uid).reserved.empty())
      continue;
    turns_.take(*queued.gang, false, now);
    owes_review_ = true;
  }
  evictor_.resume();
  requeues_.begin(now);
}

}  // namespace rayberth
