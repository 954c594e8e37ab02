#include "placement/reporting/stats.h"

namespace rayberth {

void count_queue(const Snapshot& view, const Nominator& nominator, Time now, Stats& stats) {
  std::set<std::string_view> groups;
  for (const Gang* gang : view.queue.waiting()) {
    if (const std::string& uid = gang->members.front(); gang->is_single() && !nominator.is_gated(uid) &&
                                                        view.queue.at(uid).told == Refusal::kNone &&
                                                        view.cluster.pending(uid).progress.refusal.empty())
      continue;
    ++stats.queued_jobs;
    stats.queue_waiting_since = std::min(stats.queue_waiting_since, gang->key.since);
    stats.waiting_pods += gang->members.size();
    stats.gated_pods +=
        std::ranges::count_if(gang->members, [&](const std::string& uid) { return nominator.is_gated(uid); });
    if (gang->is_single()) continue;
    stats.longest_waiting_since = std::min(stats.longest_waiting_since, gang->key.since);
    for (const Part& part : gang->spec.parts) {
      if (gang->spec.parts.size() == 1 || part.group_key != set_key(gang->spec.workload_id, kLeaderSet))
        groups.insert(part.group_key);
    }
  }
  stats.waiting_groups = groups.size();
  for (const Reservation& reservation : view.reservations.all()) {
    ++(!reservation.evicts() ? stats.reserving_jobs : stats.evicting_jobs);
    for (const ReservedRoom& room : reservation.rooms)
      stats.reserved_idle_gpus += view.cluster.gpus_in(view.reservations.kept_by(reservation, room, now));
  }
}

}  // namespace rayberth
