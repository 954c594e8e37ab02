#pragma once

#include "placement/actions/plan.h"

namespace rayberth {

// One walk down the queue, in which the actions are tried for the gangs that have no room.
class Review {
 public:
  // `serial` differs from the last review's if anything has happened since. `before` are the reservations
  // that it left.
  Review(const Snapshot& snapshot, Time time, uint64_t number, std::vector<Reservation> earlier)
      : view(snapshot), now(time), serial(number), before(std::move(earlier)) {}

  const Snapshot view;
  const Time now;
  const uint64_t serial;
  const std::vector<Reservation> before;

  // Time alone may change the outcome then.
  void remind(Time time) {
    if (time > now) again_ = std::min(again_, time);
  }
  Time again() const { return again_; }

  // What a search looks at: every node and pod.
  int64_t size() const { return std::ssize(view.cluster.nodes()) + std::ssize(view.cluster.pods()); }
  bool may_search(int& searches) {
    constexpr int kMostSearches = 12;
    if (searches == kMostSearches || view.reservations.all().size() == kMostReservations) return false;
    ++searches;
    work_ += size();
    return true;
  }
  int64_t work() const { return work_; }

  static constexpr size_t kMostReservations = 32;

 private:
  Time again_ = Time::max();
  int64_t work_ = 0;
};

struct GangEvent {
  std::string reason;
  std::string message;
};

struct Outcome {
  std::optional<Plan> plan;
  bool lifts_gates = false;        // So that kube-scheduler tries the members.
  std::optional<GangEvent> event;  // It is raised unless the action's last for that gang had the same reason.
};

// A way to get room for a gang that has none. It lasts for one review.
class Action {
 public:
  virtual ~Action() = default;
  // For a waiting gang that has no reservation. They come in the queue's order.
  virtual Outcome attempt(const Gang& gang) = 0;
};

// In the order in which they are tried, until one has a plan. `review` must outlive them.
std::vector<std::unique_ptr<Action>> actions_for(Review& review);

}  // namespace rayberth
