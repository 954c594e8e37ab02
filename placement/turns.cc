#include "placement/turns.h"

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

bool Turns::is_ready(const Gang& gang, Time now) {
  // How often a job that has ended looks whether the others have gone.
  constexpr std::chrono::seconds kGivingWayTime(10);
  const auto waits = [&](const Reason& reason, Time until = Time::max()) {
    queue_->remind(gang, until);
    announcer_->announce(gang, reason, "", now);
    return false;
  };
  Waiting* waiting = queue_->edit<Waiting>(gang);
  if (waiting == nullptr) return waits(gang.spec.obstacle);
  if (gives_way(*view_, gang, now)) {
    waiting->diagnosis.reset();
    return waits({Refusal::kJobEnded}, now + kGivingWayTime);
  }
  if (const std::string& uid = gang.members.front(); gang.is_single() && !queue_->takes_turns(uid)) {
    waiting->diagnosis.reset();
    if (gang.reason.refusal == Refusal::kJobEnded) nominator_->wake(uid);
    nominator_->lift_gate(uid);
    return waits({Refusal::kNotPlannedYet});
  }
  Time backs_off_until;
  for (const std::string& uid : gang.members)
    backs_off_until = std::max(backs_off_until, queue_->at(uid).backoff.until);
  return now >= backs_off_until || waits({Refusal::kCoolDown}, backs_off_until);
}

int64_t Turns::take(const Gang& gang, Time now) {
  queue_->deactivate(gang);
  const int64_t work = std::ssize(gang.members);
  if (!is_ready(gang, now)) return work;
  // Room that is kept for a nominated member is open to it, and to no other gang.
  const bool shares = std::ranges::all_of(gang.members, [&](const std::string& uid) {
    return view_->cluster.pending(uid).progress.nominated_node.empty();
  });
  queue_->recall_diagnosis(gang, view_->reservations.against(gang, now), shares);
  if (const Diagnosis* known = gang.diagnosis();
      known != nullptr && known->stands() && known->reason().refusal != Refusal::kRuledOut) {
    announce_diagnosis(gang, now);
    return work;
  }
  if (gang.members.size() > 1 && binder_->has_most_holds(gang.namespace_name)) {
    queue_->edit<Waiting>(gang)->diagnosis.reset();
    announcer_->announce(gang, {Refusal::kHoldLimit}, "", now);
    return work;
  }
  return plan(gang, shares, now);
}

int64_t Turns::plan(const Gang& gang, bool shares_diagnosis, Time now) {
  // Against a plan, the work of finding out why there is none.
  constexpr int64_t kCostOfAMiss = 3;
  Allocation allocation(*view_, gang, now);
  const int64_t work = std::ssize(allocation.request().sets) * std::ssize(view_->cluster.nodes());
  // Most plans for a gang that has failed before fail again, and need no prices for that.
  std::optional<Plan> found;
  if (gang.diagnosis() == nullptr || allocation.fits()) {
    scorer_->refresh(now);
    found = allocation.plan();
  }
  const bool has_room = found.has_value();
  if (has_room && !gang.is_single() && probe_->has_doubts(gang)) found = probe_->plan(gang, allocation, now);
  if (found) {
    announcer_->warn_of_unknown_keys(gang, allocation.request());
    if (!gang.is_single())
      announcer_->warn_of_unknown_spread(found->placements.back().uid, *found->placements.back().node);
    backfills_ += view_->reservations.is_backfill(gang, nodes_of(*found), now) ? 1 : 0;
    binder_->grant(gang, *found, now);
    return work;
  }
  if (has_room) {
    queue_->put_diagnosis(gang, {allocation.request(), {Refusal::kRuledOut}, probe_->objection_to(gang), 1},
                          false);
  } else {
    queue_->put_diagnosis(gang, allocation.diagnose(), shares_diagnosis);
    probe_->postpone(gang);
  }
  announce_diagnosis(gang, now);
  return work * (1 + kCostOfAMiss);
}

void Turns::announce_diagnosis(const Gang& gang, Time now) {
  const Diagnosis& diagnosis = *gang.diagnosis();
  const Refusal refusal = diagnosis.reason().refusal;
  if (gang.reason.refusal != refusal &&
      (diagnosis.is_large || gang.finds_victims || refusal == Refusal::kBehindReservation))
    ++revision_;
  announcer_->announce(gang, diagnosis.reason(), diagnosis.remark(), now);
}

}  // namespace rayberth
