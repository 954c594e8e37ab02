#pragma once

#include <deque>

#include "placement/plan/gang_plan.h"

namespace rayberth {

// When a pod, or a job that is ahead, gives up its room.
struct End {
  // In the order in which they are counted on.
  enum class By : uint8_t {
    kEviction,  // It is evicted once that lets the job start.
    kLimit,     // Or the end of its grace, if it is being deleted.
    kOverrun,
    kGuess,  // It has no limit, but jobs like it have run before.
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

inline int64_t second_of(Time time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

// Some room on one node, and who has it: a bound pod, or the first member of a gang that is ahead.
struct Stay {
  End end;
  const NodeState* node = nullptr;
  const Amounts* room = nullptr;
  const PodEntry* pod = nullptr;
};

using Stays = std::vector<Stay>;

// The map of room over time: who has what, and until when. It is valid until the cluster next changes.
class Timeline {
 public:
  using EndOf = std::function<End(const PodEntry&)>;

  // `end_of` is asked about bound and assumed pods.
  Timeline(const Cluster& cluster, Time now, EndOf end_of)
      : cluster_(&cluster), now_(now), end_of_(std::move(end_of)) {}

  // Of a bound or assumed pod.
  Stay stay_of(const PodEntry& pod) const;
  // When all of them have ended, and how sure that is.
  End last_end(const Stays& stays) const;
  // That time, if limits vouch for it.
  std::optional<Time> latest_start(const Stays& stays) const;

  // Gives room that others have yet to leave to a gang.
  void book(const PodEntry& member, const NodeState& node, const Amounts& room, End end);
  const Stays& bookings() const { return booked_; }

  struct Fit {
    Nodes plan;  // Empty if it never fits.
    Stays in_the_way;
  };
  // The place that is free soonest, after those that have been booked. The gang waits for no pod that
  // `is_own`.
  Fit first_fit(const GangRequest& gang, const std::function<bool(const PodEntry&)>& is_own);
  // What those calls have taken, in nodes and pods looked at.
  int64_t work() const { return work_; }

 private:
  std::vector<const Stay*> stays_for(const GangRequest& gang);

  const Cluster* cluster_;
  Time now_;
  EndOf end_of_;
  int64_t work_ = 0;
  std::optional<Stays> running_;  // The soonest to end first.
  Stays booked_;                  // Unlike those, these are not taken from their nodes' free room.
  std::deque<Amounts> rooms_;     // Of the bookings.
};

}  // namespace rayberth
