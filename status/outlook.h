#pragma once

#include <deque>

#include "placement/schedule/proposal.h"

// Who is in a waiting job's way, and when it starts at the latest.
namespace rayberth {

// When a pod, or a job that is ahead, gives up its room.
struct End {
  // In the order in which they are counted on.
  enum class By : uint8_t {
    kEviction,  // It is evicted once that lets the job start.
    kLimit,     // Or the end of its grace, if it is being deleted.
    kOverrun,
    kNoLimit,
    kNever,
  };

  By by = By::kLimit;
  int64_t second = 0;   // Since the epoch. Only kLimit vouches for it.
  int64_t lingers = 0;  // So many of those seconds come after the limit itself.

  // Nothing beyond the clock's range, where a long line of long limits can lead.
  std::optional<Time> time() const {
    return second < int64_t{1} << 33 ? std::optional(Time(std::chrono::seconds(second))) : std::nullopt;
  }
  auto operator<=>(const End&) const = default;
};

// For a bound pod.
End end_of(const Books& books, const PodState& pod, Time now);

// Some room on one node, and who has it: a bound pod, or else a gang that is ahead.
struct Stay {
  End end;
  const NodeState* node = nullptr;
  const Amounts* room = nullptr;
  const PodEntry* pod = nullptr;
  const Gang* gang = nullptr;
};

struct Prospect {
  std::vector<Stay> in_the_way;
  std::optional<Time> starts_by;  // If all of those have declared a limit, and keep it.
};

// Plays the queue forward. A job that reserves has the nodes that the engine chose. Each other, in turn,
// takes the place that is free soonest if every pod runs to its limit, after the jobs before it have had
// theirs.
class Outlook {
 public:
  // The books must hold a forecast, and stay as they are. `budget` is in nodes and pods looked at.
  Outlook(const Books& books, Time now, int64_t budget);

  // Call it for the gangs that lack room, in order. Nothing once the budget is spent.
  std::optional<Prospect> prospect_of(const Gang& gang);
  // Puts the job that has this reservation among those in the way, unless it is there.
  void add_claims(const Reservation& reservation, Prospect& prospect) const;

 private:
  Prospect follow(const Reservation& reservation) const;
  Prospect search(const Gang& gang);
  std::vector<const Stay*> stays_for(const GangRequest& needs);
  void lay_claim(const Gang& gang, const NodeState& node, const Amounts& room, End start);

  const Books* books_;
  Time now_;
  int64_t budget_;
  std::map<const Gang*, Prospect> reservers_;
  std::optional<std::vector<Stay>> running_;  // The soonest to end first.
  std::vector<Stay> promised_;
  std::vector<Stay> claimed_;  // Unlike the others, these are not taken from their nodes' free room.
  std::deque<Amounts> rooms_;  // Of those.
};

}  // namespace rayberth
