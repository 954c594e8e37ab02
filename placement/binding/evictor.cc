#include "placement/binding/evictor.h"

#include "placement/actions/drain.h"
#include "placement/actions/words.h"
#include "placement/binding/requeues.h"
#include "placement/binding/round.h"
#include "placement/policy/losses.h"

namespace rayberth {
namespace {

using Stage = Reservation::Stage;

// For the API server to answer, and for a gang whose victims have gone to start.
constexpr auto kEvictionTime = std::chrono::minutes(5);
// After the API server has refused something other than an eviction.
constexpr auto kRefusalPause = std::chrono::minutes(1);

}  // namespace

void Evictor::commit(const Gang& gang, const Plan& plan, Time now) {
  Reservation round = reservation_for(gang, plan, *cluster_, now);
  for (const std::string& uid : gang.members) {
    if (plan.victims.empty() && !std::exchange(queue_->verdicts(uid).has_asked_for_volumes, true))
      effects_->emplace_back(FindVolumes{cluster_->pending(uid).ref()});
  }
  for (const PodEntry* victim : plan.victims) {
    if (!victim->second.deleting) round.to_evict.insert(victim->first);
  }
  if (!round.victims.empty()) {
    round.stage = round.to_evict.empty() ? Stage::kEvicting : Stage::kDryRun;
    round.expires = now + kEvictionTime;
  }
  if (round.stage == Stage::kDryRun) {
    round.untried = round.to_evict;
    round.untried.insert(round.requeued.begin(), round.requeued.end());
    suspend(round, true);
    for (const std::string& uid : round.to_evict)
      effects_->emplace_back(Evict{ref_to(cluster_->entry(uid)), true});
    for (const std::string& uid : gang.members) {
      round.untried.insert(uid);
      const PodNeeds& pod = cluster_->pending(uid);
      const auto seat = std::ranges::find(plan.placements, uid, &Placement::uid);
      // The API server binds no pod that has a gate, as one of another scheduler's may.
      const bool is_seated = seat != plan.placements.end() && queue_->serves(pod);
      effects_->emplace_back(Vet{pod.ref(), is_seated ? seat->node->node.name : ""});
    }
  }
  reservations_->put(std::move(round), now);
}

void Evictor::commit(const Gang& gang, const Plan& plan, const Candidate& candidate, Time now) {
  Reservation round = reservation_for(gang, plan, *cluster_, now);
  // It evicts nobody later on, so it has no use for a preemptor.
  round.preemptor = {};
  round.victims.clear();
  round.is_kube_schedulers = true;
  round.stage = Stage::kEvicting;
  round.expires = now + kEvictionTime;
  if (const Reservation* earlier = reservations_->of(gang)) {
    round.victims = earlier->victims;
    for (const ReservedRoom& room : earlier->rooms) {
      if (const NodeState* node = cluster_->node(room.node_name)) cluster_->note_freed(*node);
    }
    if (earlier->stage == Stage::kEvicting) round.to_evict = earlier->to_evict;
  }
  std::set<std::string> others;
  for (const PodEntry* victim : plan.victims) {
    if (!round.victims.emplace(victim->first, plan.cause).second) continue;
    if (has(candidate.victims, victim->first)) {
      evictions_.note_preempted(*victim, grounds_for(round, *victim, *cluster_, now));
    } else {
      others.insert(victim->first);
    }
  }
  for (const std::string& uid : others) evict(round, uid, now);
  round.to_evict.merge(others);
  ++revision_;
  reservations_->put(std::move(round), now);
  if (const std::string& uid = gang.members.front(); !cluster_->pending(uid).tolerates_closure)
    nominator_->wake(uid);
  close_nodes(now);
}

void Evictor::withhold(const Gang& gang, const Plan& plan, Time now) {
  Reservation round = reservation_for(gang, plan, *cluster_, now);
  std::erase_if(round.victims, [&](const auto& victim) { return cluster_->pod(victim.first)->deleting; });
  gang.searches.withheld = keys_of(round.victims);
  for (const std::string& uid : gang.searches.withheld)
    evictions_.withhold(cluster_->entry(uid), grounds_for(round, cluster_->entry(uid), *cluster_, now));
  if (!round.victims.empty())
    announcer_->warn_once(
        gang, "withhold",
        {"WouldEvict", "eviction.mode is report, or else: evicting " + describe_round(round, *cluster_)});
}

void Evictor::suspend(const Reservation& round, bool dry_run) {
  for (const std::string& id : round.requeued) {
    const Strings uids = victims_of(round, id);
    if (uids.empty()) continue;
    Suspend suspend = suspension_of(id, round.victims.at(uids.front()), *cluster_);
    suspend.dry_run = dry_run;
    effects_->emplace_back(std::move(suspend));
  }
}

Strings Evictor::victims_of(const Reservation& round, const std::string& workload_id) const {
  Strings uids;
  std::ranges::copy_if(round.to_evict, std::back_inserter(uids), [&](const std::string& uid) {
    const PodState* pod = cluster_->pod(uid);
    return pod != nullptr && cluster_->workloads().id_for(*pod->traits) == workload_id;
  });
  return uids;
}

void Evictor::evict(const Reservation& round, const std::string& uid, Time now) {
  if (cluster_->pod(uid) == nullptr) return;
  const PodEntry& victim = cluster_->entry(uid);
  const PodTraits& traits = *victim.second.traits;
  const Evictions::Grounds grounds = grounds_for(round, victim, *cluster_, now);
  if (grounds.cause == EvictionCause::kNeverStarted) cluster_->note_never_started(traits, now);
  // Were any pod to go before its controller has seen the suspension, the job could fail after all.
  if (round.requeued.contains(cluster_->workloads().id_for(traits)))
    return evictions_.await_requeue(victim, grounds);
  // A worker can finish its tasks only while its leader lives.
  Strings workers;
  for (const std::string& other : traits.is_leader() ? keys_of(round.victims) : Strings()) {
    const PodState* pod = cluster_->pod(other);
    if (pod != nullptr && other != uid && pod->traits->workload_id == traits.workload_id &&
        drains(*pod, cluster_->config()))
      workers.push_back(other);
  }
  evictions_.evict(victim, grounds, std::move(workers));
}

bool Evictor::has_room_coming(const Reservation& round, Time now) const {
  return std::ranges::all_of(round.rooms, [&](const ReservedRoom& room) {
    const NodeState* node = cluster_->node(room.node_name);
    if (node == nullptr ||
        (node->closing && !is_eligible(cluster_->pending(round.member).eligibility, *node)))
      return false;
    // A higher priority that has been granted the room may yet fail to be bound.
    const Amounts free = round.stage == Stage::kEvicting ? with(node->free, node->assumed) : node->free;
    return fits(room.amounts, with(free, reservations_->coming_free(round, *node, now)));
  });
}

// The cluster has had time to change since the victims were chosen.
bool Evictor::is_still_right(const Reservation& round, Time now) const {
  const Gang* gang = queue_->gang_of(round.member);
  const auto is_lost = [&](const std::string& uid) {
    return cluster_->pod(uid) == nullptr || cluster_->pod(uid)->deleting;
  };
  if (gang == nullptr || !std::holds_alternative<Waiting>(gang->phase) || gang->outdated ||
      queue_->job_of(*gang).life(now) != Life::kLive || !has_room_coming(round, now) ||
      std::ranges::any_of(round.neighbours, is_lost))
    return false;
  PodEntries victims;
  for (const auto& [uid, cause] : round.victims) {
    if (cluster_->pod(uid) != nullptr && cause != EvictionCause::kMove)
      victims.push_back(&cluster_->entry(uid));
  }
  // A job can have ceased to be one that is requeued, or have become one, or have more pods by now.
  const auto is_whole = [&](const std::string& id) {
    const auto is_victim = [&](const PodEntry* pod) { return round.victims.contains(pod->first); };
    return cluster_->workload(id) != nullptr &&
           cluster_->workloads().job_of(*cluster_->workload(id)).is_requeued(now) &&
           std::ranges::all_of(running_for(id, *cluster_), is_victim);
  };
  return std::ranges::all_of(round.requeued, is_whole) &&
         std::ranges::includes(round.requeued, requeued_by(victims, *cluster_, now)) &&
         VictimEvaluator(round.preemptor, *cluster_, now).objections_to(victims).empty();
}

void Evictor::close_if_tried(Reservation& round, Time now) {
  if (now >= round.expires || round.stage != Stage::kDryRun || !round.untried.empty()) return;
  round.stage = Stage::kClosing;
  close_nodes(now);
}

void Evictor::evict_if_closed(Reservation& round, Time now) {
  const auto is_closed = [&](const ReservedRoom& room) { return taints_->is_closed(room.node_name, now); };
  if (now >= round.expires || round.stage != Stage::kClosing || !std::ranges::all_of(round.rooms, is_closed))
    return;
  ++revision_;
  if (!is_still_right(round, now)) {
    round.expires = now;
    return;
  }
  round.stage = Stage::kEvicting;
  const bool moves = round.victims.begin()->second == EvictionCause::kMove;
  announcer_->warn(*queue_->gang_of(round.member),
                   {moves ? "GroupMoving" : "GroupEvicting", "evicting " + describe_round(round, *cluster_)});
  for (const std::string& uid : round.to_evict) evict(round, uid, now);
  suspend(round, false);
}

void Evictor::close_nodes(Time now) {
  std::set<std::string> wanted;
  for (const Reservation& round : reservations_->all()) {
    if (round.stage < Stage::kClosing) continue;
    for (const ReservedRoom& room : round.rooms) wanted.insert(room.node_name);
  }
  const Strings begun = taints_->keep(wanted, *cluster_, now, *effects_);
  for (Reservation& round : reservations_->edit()) evict_if_closed(round, now);
  if (begun.empty()) return;
  for (const auto& [uid, assumed] : cluster_->assumed_pods()) {
    if (binder_->stage_of(uid) == Binder::Stage::kPlanned && has(begun, assumed.node->node.name))
      nominator_->wake(uid);
  }
}

void Evictor::run(Time now) {
  evictions_.send_due(now);
  close_nodes(now);
}

// Ends a round in which nobody has been evicted yet.
void Evictor::call_off(Reservation& round, const std::string& refusal, Time now) {
  ++revision_;
  if (now >= std::exchange(round.expires, now) || queue_->find(round.member) == nullptr) return;
  queue_->evictions(round.member).until = now + kRefusalPause;
  announcer_->warn(
      round.member, "EvictionRefused",
      fmt::format("nobody is evicted for {}: {}", name_of_job(*cluster_, round.member), refusal));
}

void Evictor::take(const EvictResult& result, Time now) {
  evictions_.take(result, now);
  for (Reservation& round : reservations_->edit()) {
    if (now >= round.expires || queue_->find(round.member) == nullptr) continue;
    if (result.dry_run ? round.untried.erase(result.uid) == 0
                       : round.stage != Stage::kEvicting || round.to_evict.erase(result.uid) == 0)
      continue;
    ++revision_;
    if (result.refusal.empty()) {
      close_if_tried(round, now);
      continue;
    }
    spare(round, {result.uid}, result.refusal, now);
    if (result.dry_run) round.expires = now;
  }
}

void Evictor::spare(Reservation& round, const Strings& uids, const std::string& refusal, Time now) {
  EvictionBackoff& backoff = queue_->evictions(round.member);
  if (now >= std::exchange(backoff.spared_until, now + kEvictionTime)) backoff.spared.clear();
  backoff.spared.insert(uids.begin(), uids.end());
  announcer_->warn(round.member, "EvictionRefused",
                   fmt::format("no room is made for {}: {}", name_of_job(*cluster_, round.member), refusal));
  for (const std::string& uid : uids) round.victims.erase(uid);
}

void Evictor::take(const SuspendResult& result, Time now) {
  if (!result.dry_run) {
    for (const std::string& uid : evictions_.awaiting_requeue(result.workload_id))
      take(EvictResult{uid, false, result.refusal}, now);
    return;
  }
  for (Reservation& round : reservations_->edit()) {
    if (now >= round.expires || queue_->find(round.member) == nullptr ||
        round.untried.erase(result.workload_id) == 0)
      continue;
    ++revision_;
    if (result.refusal.empty()) {
      close_if_tried(round, now);
    } else {
      spare(round, victims_of(round, result.workload_id), result.refusal, now);
      round.expires = now;
    }
  }
}

void Evictor::take(const VetResult& result, Time now) {
  if (queue_->find(result.uid) == nullptr) return;
  const bool is_news = result.refusal.empty() &&
                       std::exchange(queue_->verdicts(result.uid).volumes, result.volumes) != result.volumes;
  for (Reservation& round : reservations_->edit()) {
    if (round.untried.erase(result.uid) == 0) continue;
    if (!result.refusal.empty()) {
      call_off(round, result.refusal, now);
    } else if (is_news) {
      // The nodes were chosen in ignorance of its volumes.
      round.expires = now;
      ++revision_;
    }
    close_if_tried(round, now);
  }
}

void Evictor::take(const VolumesFound& found) {
  if (queue_->find(found.uid) == nullptr || found.volumes.empty()) return;
  // A round is planned anew only if its own vetting brings news.
  const Gang* gang = queue_->gang_of(found.uid);
  if (const Reservation* own = gang == nullptr ? nullptr : reservations_->of(*gang);
      own != nullptr && own->evicts())
    return;
  queue_->verdicts(found.uid).volumes = found.volumes;
  ++revision_;
}

void Evictor::publish() {
  if (std::exchange(published_revision_, reservations_->revision()) == reservations_->revision()) return;
  vacancy_notes_.publish(reservations_->all());
  StringMap wanted;
  for (const Reservation& one : reservations_->all()) {
    if (one.evicts()) continue;
    Strings names;
    std::ranges::transform(one.rooms, std::back_inserter(names), &ReservedRoom::node_name);
    wanted[one.member] = join(names, " ");
  }
  for (const auto& [uid, nodes] : wanted) published_.try_emplace(uid);
  for (const auto& [uid, nodes] : published_) {
    if (cluster_->pod(uid) != nullptr && nodes != value_of(wanted, uid))
      effects_->emplace_back(Annotate{ref_to(cluster_->entry(uid)), kReservedStatus, value_of(wanted, uid)});
  }
  published_ = std::move(wanted);
}

void Evictor::resume() {
  evictions_.resume();
  vacancy_notes_.begin();
  for (const auto& [uid, queued] : queue_->pods()) {
    if (const std::string& nodes = cluster_->pending(uid).reserved; !nodes.empty())
      published_.try_emplace(uid, nodes);
  }
}

void Evictor::clear() {
  evictions_.clear();
  published_.clear();
}

void Evictor::take(const CloseResult& result, Time now) {
  taints_->take(result);
  for (Reservation& round : reservations_->edit()) {
    if (!result.refusal.empty() && round.stage == Stage::kClosing &&
        round.room_on(result.node_name) != nullptr)
      call_off(round, result.refusal, now);
  }
  close_nodes(now);
}

// Whether kube-scheduler has refused one of the cleared nodes to every member.
bool Evictor::is_ruled_out(const Reservation& round, const Gang& gang) const {
  return gang.reason.refusal == Refusal::kRuledOut &&
         std::ranges::any_of(round.rooms, [&](const ReservedRoom& room) {
           const NodeState* node = cluster_->node(room.node_name);
           return node == nullptr || std::ranges::all_of(gang.members, [&](const std::string& uid) {
                    return std::ranges::binary_search(queue_->at(uid).verdicts.unoffered, node->id);
                  });
         });
}

void Evictor::carry_on(Reservation round, Time now) {
  if (queue_->find(round.member) == nullptr ||
      cluster_->job_of(*cluster_->pod(round.member)->traits).life(now) == Life::kEnded)
    return;
  const Gang* gang = queue_->gang_of(round.member);
  const bool has_evicted = round.stage == Stage::kEvicting;
  if (gang != nullptr && gang->is_granted()) {
    if (has_evicted) reservations_->put(std::move(round), now);
    return;
  }
  bool awaits_victims = false;
  for (const auto& [uid, cause] : round.victims) {
    const PodState* pod = cluster_->pod(uid);
    if (pod == nullptr || !is_leaving(*pod, now)) continue;
    awaits_victims = true;
    if (pod->node != nullptr && round.room_on(pod->node->node.name) != nullptr)
      round.starts_by = std::max(round.starts_by, Time(std::chrono::seconds(pod->gone_by)));
  }
  if (awaits_victims && has_evicted) round.expires = now + kEvictionTime;
  const bool is_in_vain = gang != nullptr && has_evicted && !awaits_victims && is_ruled_out(round, *gang);
  if (now < round.expires && !is_in_vain && has_room_coming(round, now))
    return reservations_->put(std::move(round), now);
  EvictionBackoff& backoff = queue_->evictions(round.member);
  if (has_evicted) {
    backoff.until = now + (std::chrono::minutes(1) * (1 << std::min(backoff.rounds++, 8)));
    backoff.victims = keys_of(round.victims);
  } else {
    backoff.until = std::max(backoff.until, now + std::chrono::milliseconds(500));
  }
  // Its next round begins with a call of kube-scheduler's.
  if (gang != nullptr && !gang->finds_victims && !round.is_kube_schedulers)
    nominator_->wake_at(round.member, backoff.until);
}

}  // namespace rayberth
