#pragma once

#include "placement/actions/plan.h"
#include "placement/report/queue.h"

namespace rayberth {

struct Prospect {
  Stays in_the_way;
  std::optional<Time> starts_by;      // If all of those have declared a limit, and keep it.
  std::optional<Time> starts_around;  // Else, if there is a guess for each of the others.
};

// Who is in each waiting job's way. One that reserves has the nodes that the engine chose. Each other, in
// turn, takes the place on the Timeline that is free soonest.
class Outlook {
 public:
  // `view` must outlive it, and stay as it is. `budget` is in nodes and pods looked at.
  Outlook(const Snapshot& view, Time now, int64_t budget);

  // Call it for the gangs that lack room, in order. Nothing once the budget is spent.
  std::optional<Prospect> prospect_of(const Gang& gang);
  // Puts the job that has this reservation among those in the way, unless it is there.
  void add_reserver(const Reservation& reservation, Prospect& prospect) const;
  // One for each job.
  std::vector<Blocker> blockers(const Stays& stays) const;
  // The same for these bound pods.
  std::vector<Blocker> victims(const Strings& uids) const;
  // Such as `reserving`; docs/status.md lists them.
  std::string_view state_of(const Gang& gang) const;

 private:
  std::optional<Time> guessed_start(const Stays& stays) const;
  Prospect follow(const Reservation& reservation) const;
  void book(const Gang& gang, const NodeState& node, const Amounts& room, const Stays& after);

  const Snapshot* view_;
  Time now_;
  int64_t budget_;
  Timeline timeline_;
  std::map<const Gang*, Prospect> reservers_;
};

}  // namespace rayberth
