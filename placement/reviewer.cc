#include "placement/reviewer.h"

#include "placement/actions/max_gpus.h"
#include "placement/actions/preempt.h"
#include "placement/actions/reserve.h"
#include "placement/policy/protection.h"
#include "placement/queue/vacancy.h"

namespace rayberth {
namespace {

// Every pod that comes or goes calls for a review, which so takes a twentieth of the time at most.
constexpr auto kReviewPeriod = std::chrono::milliseconds(100);
constexpr auto kRestForANode = 20 * kTimeForANode;

// When waiting alone next lets a gang into another's reserved room.
Time when_one_is_passed(const Snapshot& view, Time now) {
  std::vector<const Gang*> reservers;
  for (const Reservation& reservation : view.reservations.all()) {
    const Gang* reserver = view.queue.gang_of(reservation.member);
    if (reserver != nullptr && !reservation.evicts()) reservers.push_back(reserver);
  }
  Time first = Time::max();
  for (const Gang* gang : view.queue.waiting()) {
    if (!gang->lacks_only_room()) continue;
    for (const Gang* reserver : reservers) {
      if (!gang->may_be_kept_off() && gang->shape.hardware != reserver->shape.hardware) continue;
      if (const Time time = when_it_passes(*gang, *reserver); time > now) first = std::min(first, time);
    }
  }
  return first;
}

}  // namespace

void Reviewer::take(const ClusterEvent& event) {
  const std::vector<Reservation>& all = reservations_->all();
  in_doubt_ |= std::visit(
      Overloaded{// It is among the Changes.
                 [](const NodeChanged&) { return false; },
                 // A gang evicts only once kube-scheduler has tried its members.
                 [&](const PodPending& pod) {
                   const Gang* gang = queue_->gang_of(pod.uid);
                   return gang != nullptr && (!gang->is_single() || gang->diagnosis() != nullptr) &&
                          cluster_->pending(pod.uid).progress.verdict != pod.before.verdict;
                 },
                 [&](const PodSettled& pod) {
                   if (pod.has_gone) return !all.empty();
                   const bool is_watched =
                       pod.is_newly_bound && cluster_->late_from(*cluster_->pod(pod.uid)) < next_release_;
                   return pod.deleting || turns_on_new_pods_ || (is_watched && !queue_->waiting().empty()) ||
                          std::ranges::any_of(all, [&](const Reservation& one) {
                            return one.room_on(pod.node_name) != nullptr;
                          });
                 },
                 [](const auto&) { return true; }},
      event);
}

bool Reviewer::is_next(const Gang& gang, Time now) const {
  if (gang.searches.considered || !gang.lacks_only_room()) return false;
  if (gang.evicts_as && is_any_reclaimable(*cluster_, now)) return true;
  // The victims of an earlier leader may be on their way out.
  if (outranks_some(*view_, gang) && gang.diagnosis()->victimless.review != serial_) return true;
  return may_reserve(*view_, gang, now) &&
         std::ranges::none_of(reservations_->all(), [&](const Reservation& one) {
           const Gang* other = queue_->gang_of(one.member);
           return !one.evicts() && one.key < gang.key && other != nullptr &&
                  other->shape.hardware == gang.shape.hardware && other->is_large == gang.is_large;
         });
}

int64_t Reviewer::review(Time now) {
  // The searches that came to nothing are not repeated until the others have been made, so that none starves.
  if (!is_unfinished_) {
    serial_ += has_news() || now >= next_release_ ? 1 : 0;
    next_release_ = queue_->waiting().empty() ? Time::max() : next_release(*cluster_, now);
    in_doubt_ = false;
    revision_ = evictor_->revision() + turns_->revision();
  }
  turns_on_new_pods_ = !cluster_->assumed_pods().empty();

  std::vector<Reservation> before = reservations_->take_all();
  pass_on(before, *queue_, *cluster_, now);
  Review review(*view_, now, serial_, std::move(before));
  std::multimap<int32_t, const Reservation*, std::greater<>> rounds;
  for (const Reservation& earlier : review.before) {
    if (earlier.evicts()) rounds.emplace(earlier.key.priority, &earlier);
  }
  for (const auto& [priority, round] : rounds) evictor_->carry_on(*round, now);
  for (const Reservation& earlier : review.before) {
    if (earlier.is_vacant()) reservations_->put(earlier, now);
  }
  for (const Walk& walk : walks_for(review)) {
    std::set<const Gang*> served;
    for (const Reservation& one : reservations_->all()) served.insert(queue_->gang_of(one.member));
    for (const Gang* gang : queue_->waiting()) {
      if (!served.contains(gang)) consider(*gang, walk, now);
      turns_on_new_pods_ |= gang->searches.victimless.review == serial_;
    }
  }
  turns_on_new_pods_ |= review.watches_new_pods();
  is_unfinished_ = review.is_unfinished();
  for (const Reservation& reservation : reservations_->all()) review.remind(reservation.expires);
  reopen(review);

  const int64_t work = review.work() + std::ssize(queue_->waiting());
  again_ = std::min(review.again(), next_release_);
  rests_until_ = now + std::max<Time::duration>(kReviewPeriod, kRestForANode * work);
  return work;
}

void Reviewer::consider(const Gang& gang, const Walk& walk, Time now) {
  if (gang.diagnosis() == nullptr) return;
  for (const std::unique_ptr<Action>& action : walk) {
    if (!action->concerns(gang)) continue;
    if (is_held_back(*view_, gang, now)) return;
    const auto [plan, lifts_gates, event, withheld] = action->attempt(gang);
    for (const std::string& uid : gang.members) {
      if (lifts_gates && queue_->serves(cluster_->pending(uid))) nominator_->lift_gate(uid);
    }
    if (withheld) evictor_->withhold(gang, *withheld, now);
    if (event) announcer_->warn_once(gang, action->name(), *event);
    if (plan) return evictor_->commit(gang, *plan, now);
  }
}

// Has those gangs planned again that may now use room which was kept from them.
void Reviewer::reopen(Review& review) {
  const std::vector<Reservation>& all = reservations_->all();
  for (size_t i = 0; i < review.before.size(); ++i) {
    for (const ReservedRoom& room : review.before[i].rooms) {
      const NodeState* node = cluster_->node(room.node_name);
      if (node == nullptr) continue;
      const ReservedRoom* still = i < all.size() ? all[i].room_on(room.node_name) : nullptr;
      Amounts kept = room.kept;
      kept.lower_to(node->free);
      if (still == nullptr || !fits(kept, still->kept) || !has_same_devices(kept, still->kept))
        cluster_->note_freed(*node);
    }
  }
  if (all.empty()) return;
  for (const Gang* gang : queue_->waiting()) {
    const auto* waiting = std::get_if<Waiting>(&gang->phase);
    if (waiting == nullptr || waiting->kept_off.empty() || !gang->may_be_kept_off()) continue;
    const ReservationSet against = reservations_->against(*gang, review.now);
    for (size_t i = 0; i < waiting->kept_off.size(); ++i) {
      if (waiting->kept_off[i] && !contains(against, i)) queue_->activate(*gang);
    }
  }
  review.remind(when_one_is_passed(*view_, review.now));
}

}  // namespace rayberth
