#include "placement/policy/backfill.h"

namespace rayberth {

const ReservedRoom* Reservation::room_on(std::string_view node_name) const {
  const auto found = std::ranges::lower_bound(rooms, node_name, {}, &ReservedRoom::node_name);
  return found != rooms.end() && found->node_name == node_name ? &*found : nullptr;
}

bool is_ahead(const QueueEntry& gang, const Reservation& reservation, Time now) {
  return !reservation.evicts() && passes(gang, reservation.key, now);
}

bool may_backfill(const QueueEntry& gang, const Reservation& reservation, const Cluster& cluster, Time now) {
  if (reservation.evicts() || gang.key.has_ended) return false;
  if (gang.limit.is_declared() && gang.limit.room_free(now) <= reservation.starts_by) return true;
  return reservation.preemptor.preempts && std::ranges::all_of(gang.members, [&](const std::string& uid) {
           return is_preemptible(*cluster.pod(uid), reservation.preemptor, cluster);
         });
}

Time room_free_for(const PodState& pod, const Preemptor& preemptor, const Cluster& cluster, Time now) {
  if (pod.deleting) return is_leaving(pod, now) ? Time() : Time::max();
  if (can_go_at_once(pod, preemptor, cluster)) return {};
  const Limit limit = limit_of(pod, cluster);
  if (limit.is_declared()) return limit.room_free(start_of(pod));
  if (limit.endless) return Time::max();
  // One that has outlived the default is not about to end just for that.
  const Time end = start_of(pod) + cluster.settings().queue.default_runtime;
  return std::max<Time>(end, std::chrono::ceil<std::chrono::hours>(now));
}

}  // namespace rayberth
