#include "placement/turns.h"

#include <unordered_set>

#include "placement/actions/give_way.h"
#include "placement/actions/max_gpus.h"
#include "placement/binding/round.h"
#include "placement/queue/wakers.h"

namespace rayberth {

void Turns::wake(const Cluster::Changes& changes, Time now) {
  ++batches_;
  std::map<ReservationSet, Draft> drafts;
  for (const Gang* gang : queue_->waiting()) {
    Diagnosis* diagnosis = gang->diagnosis();
    if (diagnosis == nullptr) continue;
    // Single pods are many, so reserved room is no news to them. A gang's reason tells of it.
    const auto [draft, added] = drafts.try_emplace(
        gang->is_single() ? std::get<Waiting>(gang->phase).kept_off : ReservationSet(), view_->cluster);
    if (added) view_->reservations.keep_off(draft->first, draft->second, now);
    diagnosis->weigh(changes, batches_, draft->second);
    if (!diagnosis->stands()) queue_->activate(*gang);
  }
}

void Turns::wake(const std::string& tenant) {
  if (!view_->cluster.settings().fair_share.of(tenant).max_gpus) return;
  for (const Gang* gang : queue_->waiting()) {
    if (gang->tenant == tenant) queue_->activate(*gang);
  }
}

void Turns::retry(Time now) {
  if (now < next_retry_) return;
  // Nearly all would fail as before. So while that is cheap, one gang is tried for all that share its
  // diagnosis.
  int64_t budget = 100'000;
  next_retry_ = Time::max();
  std::unordered_set<const Diagnosis*> tried;
  for (const Gang* gang : queue_->waiting()) {
    Diagnosis* diagnosis = gang->diagnosis();
    if (diagnosis == nullptr) continue;
    next_retry_ = now + kRetryPeriod;
    if (diagnosis->stands() && tried.insert(diagnosis).second) {
      budget -= std::ssize(view_->cluster.nodes());
      if (budget < 0 || gang->shape.kept_off != reservations_->against(*gang, now) ||
          Allocation(*view_, *gang, now).fits())
        diagnosis->expire();
    }
    if (!diagnosis->stands()) queue_->activate(*gang);
  }
}

bool Turns::is_ready(const Gang& gang, Time now) {
  // How often a job that gives way looks whether the others have gone.
  constexpr std::chrono::seconds kGivingWayTime(10);
  const auto waits = [&](const Reason& reason, Time until = Time::max()) {
    queue_->remind(gang, until);
    announcer_->announce(gang, reason, "", now);
    return false;
  };
  Waiting* waiting = queue_->edit<Waiting>(gang);
  if (waiting == nullptr) return waits(gang.spec.obstacle);
  if (const Refusal refusal = why_it_gives_way(*view_, gang, now); refusal != Refusal::kNone) {
    waiting->diagnosis.reset();
    return waits({refusal}, now + kGivingWayTime);
  }
  if (is_held_back(*view_, gang, now)) {
    waiting->diagnosis.reset();
    revision_ += gang.reason.refusal == Refusal::kMaxGpus ? 0 : 1;
    return waits({Refusal::kMaxGpus}, now + kRetryPeriod);
  }
  if (const std::string& uid = gang.members.front(); gang.is_single() && !queue_->takes_turns(uid)) {
    waiting->diagnosis.reset();
    if (has(std::array{Refusal::kJobEnded, Refusal::kNeverStarted, Refusal::kMaxGpus}, gang.reason.refusal))
      nominator_->wake(uid);
    nominator_->lift_gate(uid);
    return waits({Refusal::kNotPlannedYet});
  }
  Time backs_off_until;
  for (const std::string& uid : gang.members)
    backs_off_until = std::max(backs_off_until, queue_->at(uid).backoff.until);
  return now >= backs_off_until || waits({Refusal::kCoolDown}, backs_off_until);
}

Turns::Turn Turns::take(const Gang& gang, bool may_be_granted, Time now) {
  queue_->deactivate(gang);
  const int64_t work = std::ssize(gang.members);
  if (!is_ready(gang, now)) return {work};
  // Room that is kept for a nominated member is open to no other gang, and no other has its volumes.
  const bool shares = std::ranges::all_of(gang.members, [&](const std::string& uid) {
    return view_->cluster.pending(uid).progress.nominated_node.empty() &&
           queue_->at(uid).verdicts.volumes.empty();
  });
  queue_->recall_diagnosis(gang, view_->reservations.against(gang, now), shares);
  if (const Diagnosis* known = gang.diagnosis();
      known != nullptr && known->stands() && known->reason().refusal != Refusal::kRuledOut) {
    probe_->postpone(gang, now);
    announce_diagnosis(gang, now);
    return {work};
  }
  const Turn turn = plan(gang, shares, may_be_granted, now);
  if (ration_ != nullptr) ration_->charge(turn.work);
  return turn;
}

std::optional<Plan> Turns::plan_on_shortlist(Allocation& allocation) {
  if (ration_ == nullptr || !ration_->is_short()) return std::nullopt;
  for (int64_t nth = 0; nth < 2 || !ration_->is_spent(); ++nth) {
    const Nodes nodes = ration_->shortlist(view_->cluster.nodes(), allocation.request().size(), nth);
    if (nodes.empty()) break;
    if (std::optional<Plan> found = allocation.plan_on(nodes)) return found;
    ration_->charge(std::ssize(nodes));
  }
  return std::nullopt;
}

Turns::Turn Turns::plan(const Gang& gang, bool shares_diagnosis, bool may_be_granted, Time now) {
  // Against a plan, the work of finding out why there is none.
  constexpr int64_t kCostOfAMiss = 3;
  Allocation allocation(*view_, gang, now);
  std::optional<Plan> found = plan_on_shortlist(allocation);
  if (!found && ration_ != nullptr && ration_->is_spent()) {
    queue_->edit<Waiting>(gang)->diagnosis.reset();
    announcer_->announce(gang, {Refusal::kNotPlannedYet}, "", now);
    return {1};
  }
  const int64_t work = found ? 1 : std::ssize(allocation.request().sets) * std::ssize(view_->cluster.nodes());
  // Most plans for a gang that has failed before fail again, and need no prices for that.
  if (!found && (gang.diagnosis() == nullptr || allocation.fits())) {
    scorer_->refresh(now);
    found = allocation.plan();
  }
  const bool has_room = found.has_value();
  if (has_room && !may_be_granted) {
    queue_->activate(gang);
    return {work, true};
  }
  if (has_room && !binder_->may_grant(gang, now)) {
    queue_->edit<Waiting>(gang)->diagnosis.reset();
    announcer_->announce(gang, {Refusal::kHoldLimit}, "", now);
    return {work};
  }
  if (has_room && !gang.is_single() && probe_->has_doubts(gang)) found = probe_->plan(gang, allocation, now);
  if (found) {
    if (found->placements.size() > gang.members.size()) {
      reservations_->put(reserve_for_later(gang, *found, view_->cluster, now), now);
      ++revision_;
    }
    announcer_->warn_of_unknown_keys(gang, allocation.request());
    if (!gang.is_single())
      announcer_->warn_of_unknown_spread(found->placements.back().uid, *found->placements.back().node);
    if (ration_ != nullptr) ration_->note_room(nodes_of(*found));
    reservations_->note_granted(gang, nodes_of(*found), true, now);
    binder_->grant(gang, *found, now);
    return {work};
  }
  if (has_room) {
    queue_->put_diagnosis(gang, {allocation.request(), {Refusal::kRuledOut}, probe_->objection_to(gang), 1},
                          false);
  } else {
    Diagnosis diagnosis = allocation.diagnose();
    // Another leader has other workers.
    const bool is_general = diagnosis.reason().refusal != Refusal::kNeededByGang;
    queue_->put_diagnosis(gang, std::move(diagnosis), shares_diagnosis && is_general);
    probe_->postpone(gang, now);
  }
  announce_diagnosis(gang, now);
  return {work * (1 + kCostOfAMiss)};
}

void Turns::assume_it_has_waited(const Gang& gang, Time now) {
  queue_->recall_diagnosis(gang, reservations_->against(gang, now), false);
  queue_->put_diagnosis(gang, Allocation(*view_, gang, now).diagnose(), false);
  gang.diagnosis()->expire();
  announce_diagnosis(gang, now);
}

void Turns::announce_diagnosis(const Gang& gang, Time now) {
  const Diagnosis& diagnosis = *gang.diagnosis();
  if (gang.reason.refusal != diagnosis.reason().refusal) ++revision_;
  next_retry_ = std::min(next_retry_, now + kRetryPeriod);
  announcer_->announce(gang, diagnosis.reason(), diagnosis.remark(), now);
}

}  // namespace rayberth
