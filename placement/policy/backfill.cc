#include "placement/policy/backfill.h"

namespace rayberth {

const ReservedRoom* Reservation::room_on(std::string_view node_name) const {
  const auto found = std::ranges::lower_bound(rooms, node_name, {}, &ReservedRoom::node_name);
  return found != rooms.end() && found->node_name == node_name ? &*found : nullptr;
}

bool is_ahead(const QueueEntry& gang, const Reservation& reservation, Time now) {
  return passes(gang, reservation.key, now) &&
         (!reservation.evicts() || gang.key.priority > reservation.key.priority);
}

bool may_backfill(const QueueEntry& gang, const Reservation& reservation, const Cluster& cluster, Time now) {
  if (gang.key.has_ended) return false;
  if (gang.limit.is_declared() && gang.limit.room_free(now) <= reservation.starts_by) return true;
  // A guess leaves a margin for being wrong.
  constexpr double kOfTheTimeLeft = 0.6;
  if (gang.guess && !reservation.evicts() &&
      gang.guess->mean <= kOfTheTimeLeft * (reservation.expected_start - now))
    return true;
  return !reservation.evicts() && reservation.preemptor.preempts &&
         gang.key.priority < reservation.preemptor.priority &&
         std::ranges::all_of(
             gang.members,
             [&](const std::string& uid) {
               return is_preemptible(*cluster.pod(uid), reservation.preemptor, cluster, now);
             });
}

End end_for(const PodState& pod, const Preemptor& preemptor, const Cluster& cluster, Time now) {
  if (pod.deleting) return end_of(pod, cluster, now);
  if (can_go_at_once(pod, preemptor, cluster, now)) return {End::By::kEviction};
  return is_own(*pod.traits, preemptor, cluster) ? End{End::By::kNever} : end_of(pod, cluster, now);
}

}  // namespace rayberth
