#include "placement/schedule/status.h"

#include "placement/schedule/backfill.h"

namespace rayberth {

Status status_of(const Books& books, Time now) {
  Status status{.leading = books.leading, .promises = books.ledger.promises().size(), .counts = books.counts};
  for (const auto& [name, holds] : books.open_holds) status.open_holds += holds;
  std::set<std::string_view> groups;
  for (const Gang* gang : books.roster.line()) {
    if (const std::string& uid = gang->members.front(); gang->is_single() && !books.is_gated(uid) &&
                                                        books.roster.at(uid).told == Refusal::kNone &&
                                                        books.pending(uid).progress.refusal.empty())
      continue;
    ++status.queued_jobs;
    status.queue_waiting_since = std::min(status.queue_waiting_since, gang->standing.since);
    status.waiting_pods += gang->members.size();
    status.gated_pods +=
        std::ranges::count_if(gang->members, [&](const std::string& uid) { return books.is_gated(uid); });
    if (gang->is_single()) continue;
    status.longest_waiting_since = std::min(status.longest_waiting_since, gang->standing.since);
    for (const Part& part : gang->lineup.parts) {
      if (gang->lineup.parts.size() == 1 || part.group_key != set_key(gang->lineup.workload_id, kLeaderSet))
        groups.insert(part.group_key);
    }
  }
  status.waiting_groups = groups.size();
  for (const Reservation& reservation : books.reservations) {
    ++(reservation.stage == Reservation::Stage::kReserving ? status.reserving_jobs : status.evicting_jobs);
    for (const Claim& claim : reservation.claims)
      status.reserved_idle_gpus += books.cluster.gpus_in(kept_by(books, reservation, claim, now));
  }
  return status;
}

}  // namespace rayberth
