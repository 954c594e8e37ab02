#pragma once

#include "placement/actions/plan.h"

namespace rayberth {

// One occasion on which the actions are tried for the gangs that have no room.
class Review {
 public:
  // `serial` differs from the last review's if anything has happened since. `before` are the reservations
  // that it left.
  Review(const Snapshot& snapshot, Time time, uint64_t number, std::vector<Reservation> reservations)
      : view(snapshot), now(time), serial(number), before(std::move(reservations)) {
    for (const Reservation& one : before) by_member_.emplace(one.member, &one);
  }

  const Snapshot view;
  const Time now;
  const uint64_t serial;
  const std::vector<Reservation> before;

  // Null unless that member's gang reserved before, and did not evict.
  const Reservation* earlier(const std::string& uid) const {
    const auto found = by_member_.find(uid);
    return found == by_member_.end() || found->second->evicts() ? nullptr : found->second;
  }

  // Time alone may change the outcome then.
  void remind(Time time) {
    if (time > now) again_ = std::min(again_, time);
  }
  Time again() const { return again_; }

  // So may a pod that is bound.
  void watch_new_pods() { watches_new_pods_ = true; }
  bool watches_new_pods() const { return watches_new_pods_; }

  // What a search looks at: every node and pod.
  int64_t size() const { return std::ssize(view.cluster.nodes()) + std::ssize(view.cluster.pods()); }
  // A review that has spent this much on searches which came to nothing leaves the rest of those to the next.
  bool may_search() {
    constexpr int64_t kMostInVain = 500'000;
    is_unfinished_ |= in_vain_ >= kMostInVain;
    return !is_unfinished_;
  }
  void charge(int64_t work, bool was_in_vain) {
    work_ += work;
    in_vain_ += was_in_vain ? work : 0;
  }
  bool is_unfinished() const { return is_unfinished_; }
  int64_t work() const { return work_; }

 private:
  std::unordered_map<std::string_view, const Reservation*> by_member_;
  Time again_ = Time::max();
  int64_t work_ = 0;
  int64_t in_vain_ = 0;
  bool is_unfinished_ = false;
  bool watches_new_pods_ = false;
};

struct GangEvent {
  std::string reason;
  std::string message;
};

struct Outcome {
  std::optional<Plan> plan;
  bool lifts_gates = false;        // So that kube-scheduler tries the members.
  std::optional<GangEvent> event;  // It is raised unless the action's last for that gang had the same reason.
  std::optional<Plan> withheld;    // One that is only to be reported.

  // For a plan that has victims.
  void propose_eviction(Plan eviction, const Cluster& cluster) {
    (cluster.settings().eviction.only_reports ? withheld : plan) = std::move(eviction);
  }
};

// A way to get room for a gang that has none. It lasts for one review.
class Action {
 public:
  virtual ~Action() = default;
  virtual std::string_view name() const = 0;
  // A quick look, since it is asked of the whole queue.
  virtual bool concerns(const Gang& gang) const = 0;
  // For a waiting gang that it concerns, and that has no reservation. They come in the queue's order.
  virtual Outcome attempt(const Gang& gang) = 0;
};

// The actions that are tried on one walk down the queue: for each gang in this order, until one has a plan.
using Walk = std::vector<std::unique_ptr<Action>>;
// `review` must outlive them.
std::vector<Walk> walks_for(Review& review);

}  // namespace rayberth
