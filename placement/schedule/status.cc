#include "placement/schedule/status.h"

namespace rayberth {

Status status_of(const Books& books) {
  Status status{.leading = books.leading, .promises = books.ledger.promises().size(), .counts = books.counts};
  for (const auto& [name, holds] : books.open_holds) status.open_holds += holds;
  std::set<std::string_view> groups;
  for (const Gang* gang : books.roster.line()) {
    if (gang->is_single()) {
      const std::string& uid = gang->members.front();
      const bool was_refused =
          books.roster.at(uid).told != Refusal::kNone || !books.pending(uid).progress.refusal.empty();
      status.waiting_pods += was_refused ? 1 : 0;
      continue;
    }
    status.waiting_pods += gang->members.size();
    status.gated_pods +=
        std::ranges::count_if(gang->members, [&](const std::string& uid) { return books.is_gated(uid); });
    status.longest_waiting_since = std::min(status.longest_waiting_since, gang->standing.since);
    for (const Part& part : gang->lineup.parts) {
      if (gang->lineup.parts.size() == 1 || part.group_key != head_key(gang->lineup.cluster_uid))
        groups.insert(part.group_key);
    }
  }
  status.waiting_groups = groups.size();
  return status;
}

}  // namespace rayberth
