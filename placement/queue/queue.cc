#include "placement/queue/queue.h"

#include "placement/policy/eviction.h"
#include "placement/policy/maintenance.h"
#include "placement/workload/index.h"

namespace rayberth {

const QueuedPod* Queue::find(const std::string& uid) const {
  return find_in(pods_, uid);
}

const Gang* Queue::gang_of(const std::string& uid) const {
  const QueuedPod* pod = find(uid);
  return pod == nullptr ? nullptr : pod->gang;
}

bool Queue::takes_turns(const std::string& uid) const {
  // A pod that has not taken the room that it was given this often has a need that only kube-scheduler knows.
  constexpr int kMostTurns = 3;
  const PodNeeds& pod = cluster_->pending(uid);
  const QueuedPod& queued = at(uid);
  if (!pod.bad_rule.empty() || pod.group.gang || !pod.other_gates.empty() ||
      queued.backoff.attempts >= kMostTurns)
    return false;
  const SchedulerVerdict verdict = pod.progress.verdict;
  // kube-scheduler does not say which taint, and its turn gives the pod a toleration of ours.
  const bool may_be_shut_out = !cluster_->closed_nodes().empty() && verdict == SchedulerVerdict::kTainted;
  return pod.has_our_gate || may_be_shut_out || queued.backoff.attempts > 0 ||
         queued.told != Refusal::kNone ||
         (verdict != SchedulerVerdict::kNone && !is_for_other_obstacle(verdict));
}

QueuedPod& Queue::join(const std::string& uid) {
  const auto [entry, added] = pods_.try_emplace(uid);
  if (added) entry->second.arrival = ++serial_;
  return entry->second;
}

bool Queue::add(const PodNeeds& pod, Time now) {
  const bool ganged = is_ganged(pod, *cluster_);
  if (!serves(pod) && !pod.has_our_gate && find(pod.uid) == nullptr) {
    if (ganged) note_changed(pod.workload_id);
    return false;
  }
  const Gang* gang = join(pod.uid).gang;
  if (gang != nullptr && gang->is_granted()) return true;
  if (gang != nullptr && ganged && gang->spec.workload_id == pod.workload_id) {
    own(*gang).outdated = true;
  } else {
    detach(pod.uid);
  }
  if (ganged) {
    unformed_.insert(pod.workload_id);
  } else if (serves(pod)) {
    create({.key = pod.uid}, now);
  }
  return true;
}

void Queue::detach(const std::string& uid) {
  const Gang* was_in = std::exchange(pods_.at(uid).gang, nullptr);
  if (was_in == nullptr) return;
  Gang& gang = own(*was_in);
  gang.outdated = true;
  note_changed(gang.spec.workload_id);
  std::erase(gang.members, uid);
  if (gang.members.empty()) drop(gang);
}

void Queue::remove(const std::string& uid) {
  if (const Gang* gang = gang_of(uid); gang != nullptr && !gang->is_single()) ++revision_;
  detach(uid);
  pods_.erase(uid);
}

void Queue::clear() {
  Queue empty(*cluster_, *fair_share_, *run_times_);
  empty.callers_ = std::move(callers_);
  empty.revision_ = revision_;
  *this = std::move(empty);
}

Gang& Queue::create(GangSpec spec, Time now) {
  Strings members = spec.members();
  Time since = now;
  for (const std::string& uid : members)
    since = std::min(since, waits_.since_of(cluster_->pending(uid), now));
  QueueEntry entry = entry_for(std::move(members), spec.precedence, since, *cluster_, now);
  entry.key.arrival = UINT64_MAX;
  for (const std::string& uid : entry.members)
    entry.key.arrival = std::min(entry.key.arrival, join(uid).arrival);

  entry.key.id = ++serial_;
  Gang& gang = gangs_[entry.key.id];
  static_cast<QueueEntry&>(gang) = std::move(entry);
  gang.spec = std::move(spec);
  for (const std::string& name : gang.spec.later) {
    const PodSet& set = *cluster_->workload(gang.spec.workload_id)->set(name);
    gang.gpus += set.size.replicas * cluster_->gpus_in(set.shape->request);
  }
  weigh(gang);
  for (const std::string& uid : gang.members) pods_.at(uid).gang = &gang;
  enter(gang, gang.spec.obstacle.refusal == Refusal::kNone ? Phase(Waiting()) : Gathering());

  const PlacementSettings& settings = cluster_->settings();
  if (job_of(gang).life(now) == Life::kLive && settings.may_evict())
    gang.evicts_as = evicts_as(gang.members, *cluster_);
  const PodNeeds& first = cluster_->pending(gang.members.front());
  // kube-scheduler does not preempt for devices from slices, and tells `status` nothing of its victims.
  gang.finds_victims =
      !gang.is_single() || (settings.queue.preempt && gang.evicts_as && !first.is_leader &&
                            (settings.eviction.only_reports || cluster_->devices().supplies(first.request)));
  const Workload* workload = cluster_->workload(first.workload_id);
  gang.job_id = workload == nullptr || workload->parent_id.empty() ? first.workload_id : workload->parent_id;
  gang.namespace_name = first.namespace_name;
  gang.formed_at = gang.reason_since = now;
  return gang;
}

void Queue::note_changed(const std::string& workload_id) {
  if (families_.contains(workload_id)) unformed_.insert(workload_id);
}

size_t Queue::form(Time now) {
  size_t largest = 0;
  for (const std::string& workload_id : std::exchange(unformed_, {})) {
    form_family(workload_id, now);
    largest = std::max(largest, cluster_->pending_pods(workload_id).size());
    ++revision_;
  }
  return largest;
}

void Queue::form_family(const std::string& workload_id, Time now) {
  Family family = families_.contains(workload_id) ? families_.at(workload_id) : Family();
  const auto is_ours = [&](const std::string& uid) { return serves(cluster_->pending(uid)); };
  const std::string scope = fmt::format("formation {}", ++formations_);
  for (GangSpec& spec : form_gangs(workload_id, *cluster_, now)) {
    if (std::ranges::none_of(spec.members(), is_ours)) continue;
    const auto entry = family.extract(spec.key);
    const Gang* before = entry ? entry.mapped() : nullptr;
    const bool is_new = before == nullptr || before->outdated || before->spec != spec;
    Gang& gang = is_new ? create(std::move(spec), now) : own(*before);
    if (is_new) {
      gang.shape = shape_of(gang.spec, *cluster_);
      activate(gang);
      remind(gang, gang.spec.stands_until);
      if (before != nullptr) gang.announced = before->announced;
      if (before != nullptr) drop(*before);
    }
    auto* waiting = std::get_if<Waiting>(&gang.phase);
    if (waiting == nullptr ||
        !(gang.spec.anchored || (waiting->diagnosis && waiting->diagnosis->is_anchored())))
      continue;
    // The pods that it must keep to may have come or gone.
    if (gang.spec.anchored && gang.shape.scope != gang.spec.key) gang.shape.scope = scope;
    waiting->diagnosis.reset();
    gang.searches.considered = false;
    activate(gang);
  }
  for (const auto& [key, gang] : family) drop(*gang);
}

void Queue::count(const Gang& gang, int64_t more) {
  add_to_count(limits_, gang.limit.declared, more);
  add_to_count(tenants_, gang.tenant, more);
  waiting_gpus_[gang.tenant] += more * gang.gpus;
  if (!tenants_.contains(gang.tenant)) waiting_gpus_.erase(gang.tenant);
}

void Queue::unlist(const Gang& gang) {
  if (waiting_.erase(&gang) > 0) count(gang, -1);
  granted_.erase(&gang);
  active_.erase(&gang);
  const auto family = families_.find(gang.spec.workload_id);
  if (family == families_.end()) return;
  if (const auto entry = family->second.find(gang.spec.key);
      entry != family->second.end() && entry->second == &gang)
    family->second.erase(entry);
  if (family->second.empty()) families_.erase(family);
}

void Queue::drop(const Gang& gang) {
  for (const std::string& uid : gang.members) {
    if (QueuedPod* pod = find_in(pods_, uid); pod != nullptr && pod->gang == &gang) pod->gang = nullptr;
  }
  unlist(gang);
  const uint64_t id = gang.key.id;
  alarms_.erase({gang.alarm, id});
  gangs_.erase(id);
}

void Queue::enter(const Gang& gang, Phase phase) {
  unlist(gang);
  own(gang).phase = std::move(phase);
  (gang.is_granted() ? granted_ : waiting_).insert(&gang);
  if (gang.is_granted()) return;
  count(gang, 1);
  if (!gang.is_single()) families_[gang.spec.workload_id][gang.spec.key] = &gang;
}

void Queue::weigh(Gang& gang, const Gang* before) const {
  // A long queue is mostly runs of like jobs.
  if (before != nullptr && gang.weighs_like(*before)) {
    static_cast<Weight&>(gang) = static_cast<const Weight&>(*before);
  } else {
    const Standing* standing = find_in(standings_, gang.tenant);
    gang.weigh(run_times_->guess(gang.tenant, {gang.name_key, gang.gpus}),
               standing == nullptr ? 1 : standing->factor, cluster_->settings().queue);
  }
  gang.key.urgency = gang.urgency(sorted_at_);
}

bool Queue::sort(Time now) {
  const bool had_factors = !std::exchange(standings_, {}).empty();
  const TenantGpus& running = cluster_->tenants().gpus();
  const bool is_alone = tenants_.size() == 1 && running.size() == running.count(tenants_.begin()->first);
  if (!tenants_.empty() && !is_alone && cluster_->settings().fair_share.enabled)
    standings_ = fair_share_->standings(waiting_gpus_, now);
  // Gangs that are all weighed alike never pass each other.
  if (limits_.size() == 1 && standings_.empty() && !had_factors && run_times_->is_empty()) return false;
  sorted_at_ = now;
  const Gang* before = nullptr;
  for (const Gang* gang : waiting_) weigh(own(*gang), std::exchange(before, gang));
  if (std::ranges::is_sorted(waiting_, Earlier())) return false;
  auto gangs = waiting_.extract_sequence();
  // Merging is quick on the runs that are still in order.
  std::ranges::stable_sort(gangs, Earlier());
  waiting_.adopt_sequence(boost::container::ordered_unique_range, std::move(gangs));
  active_ = {active_.begin(), active_.end()};
  return true;
}

void Queue::deactivate(const Gang& gang) {
  active_.erase(&gang);
  ++revision_;
}

void Queue::recall_diagnosis(const Gang& gang, ReservationSet kept_off, bool shares) {
  GangShape& shape = own(gang).shape;
  Waiting& waiting = *edit<Waiting>(gang);
  if (shape.sets.empty()) shape = shape_of(gang.spec, *cluster_);
  shape.outlasted = outlasted_by(gang.members, *cluster_).size();
  shape.kept_off = std::move(kept_off);
  if (std::exchange(waiting.kept_off, shape.kept_off) != shape.kept_off && gang.may_be_kept_off())
    waiting.diagnosis.reset();
  if (!shares || (waiting.diagnosis && waiting.diagnosis->stands())) return;
  if (auto shared = diagnoses_.find(shape)) waiting.diagnosis = std::move(shared);
}

void Queue::put_diagnosis(const Gang& gang, Diagnosis diagnosis, bool shares) {
  const auto& kept = edit<Waiting>(gang)->diagnosis = std::make_shared<Diagnosis>(std::move(diagnosis));
  // A sibling that was granted a moment ago anchors the gang, though its shape does not say so yet.
  if (shares && (!kept->is_anchored() || gang.spec.anchored)) diagnoses_.share(gang.shape, kept);
}

void Queue::note_reason(const Gang& gang, const Reason& reason, Time now) {
  if (const Diagnosis* diagnosis = gang.diagnosis(); diagnosis != nullptr && diagnosis->reason() == reason)
    own(gang).is_large = diagnosis->is_large;
  if (std::exchange(own(gang).reason, reason) != reason) own(gang).reason_since = now;
}

void Queue::remind(const Gang& gang, Time time) {
  if (time >= gang.alarm) return;
  alarms_.erase({gang.alarm, gang.key.id});
  alarms_.emplace(own(gang).alarm = time, gang.key.id);
}

const Gang* Queue::take_alarm(Time now) {
  if (next_alarm() > now) return nullptr;
  Gang& gang = gangs_.at(alarms_.extract(alarms_.begin()).value().second);
  gang.alarm = Time::max();
  if (now >= gang.spec.stands_until) {
    note_changed(gang.spec.workload_id);
  } else {
    remind(gang, gang.spec.stands_until);
  }
  return &gang;
}

}  // namespace rayberth
