#pragma once

#include <variant>

#include "placement/policy/runtime.h"
#include "placement/schedule/failure.h"

namespace rayberth {

// Something keeps it from being planned: see Lineup::obstacle.
struct Gathering {};

// It is complete, and has no promise. It reserves or evicts for as long as a Reservation names it.
struct Waiting {
  std::shared_ptr<Failure> failure;
  uint32_t kept_off = 0;  // The reservations that it had to respect when it was last planned.
  Time ask_again;         // When to ask kube-scheduler once more about members that it rules out.
};

// Every member has a promise, and none is bound until all have reached the barrier.
struct Held {
  Time expires;
  bool alone = false;     // It has one member, and so needs no barrier.
  bool answered = false;  // kube-scheduler has come for a member's node.
};

// Bindings are going out. A member leaves the gang when the watch shows it bound, and a gang that runs is
// known only through its pods.
struct Binding {
  Time retries_end;  // Until then a member whose Binding failed keeps its room, if others are bound.
  bool any_bound = false;
  std::string refusal;  // What the API server last said against one.
};

using Phase = std::variant<Gathering, Waiting, Held, Binding>;

// A gang's place in the order: the lesser comes first.
struct Standing {
  bool has_ended = false;  // Its job has.
  bool begins = true;      // False for the rest of a gang that is partly bound.
  int64_t lowness = 0;     // The priority, negated.
  double patience = 0;     // Its urgency, negated, when the line was last put in order.
  Time since;              // When its oldest member was created.
  uint64_t arrival = 0;
  uint64_t id = 0;

  auto operator<=>(const Standing&) const = default;
};

// From here on the oldest comes first, so that no flood of short jobs keeps a long one waiting for ever.
inline constexpr int kMostUrgency = 16;

// The time that a gang has waited, as a share of how long it will run.
inline double urgency_of(Time since, std::chrono::seconds runtime, Time now) {
  return std::min<double>(std::chrono::duration<double>(now - since) / runtime, kMostUrgency);
}

// Pods that start together or not at all. The Roster changes the first six fields.
struct Gang {
  Lineup lineup;
  Standing standing;
  Strings members;  // UIDs.
  Phase phase;
  Time alarm = Time::max();
  std::chrono::seconds runtime{};  // As the order counts it.

  Limit limit;                       // The longest of its members'; not declared unless every worker's is.
  Victimless victimless;             // For reasons of its own, which its Failure does not share.
  std::optional<int32_t> evicts_as;  // The priority that it evicts with, unless it never does.
  bool finds_victims = false;        // Or else kube-scheduler finds them for it.
  bool fills_a_node = false;
  bool considered = false;  // For a reservation.
  std::string notice;       // The reason in its last Event about one.
  bool has_refused_a_move = false;
  std::string namespace_name;
  GangShape shape;
  bool outdated = false;  // A member has changed or left since it was formed.
  Time formed_at;

  Reason reason{Refusal::kNotPlannedYet};  // Why it has no room yet.
  Time reason_since;
  Reason announced;  // In its last Event.
  Time announced_at;

  bool is_single() const { return lineup.parts.empty(); }
  bool is_granted() const {
    return std::holds_alternative<Held>(phase) || std::holds_alternative<Binding>(phase);
  }
};

// What has gone wrong with a member's earlier plans. It outlasts its gang, which is formed anew each time.
struct Setbacks {
  // Finding out which nodes kube-scheduler offers to the member.
  enum class Survey : uint8_t { kNone, kDue, kAsked, kAnswered };

  int count = 0;
  Time cooling_until;
  std::string last;   // For a bind call that is on its way.
  int evictions = 0;  // Rounds that did not let it start.
  Time evict_after;
  Strings victims;               // The UIDs of those of the last such round.
  std::set<std::string> spared;  // The UIDs of pods whose eviction was refused.
  Time spared_until;
  std::vector<NodeConstraint> volumes;  // Where each can be used, once it has been vetted.
  NodeIds refused;                      // Planned for it, and then refused by kube-scheduler or at binding.
  Survey survey = Survey::kNone;
  NodeIds unoffered;  // With room for it, and missing from its last offer.

  void bar(const NodeState& node) {
    if (const auto place = std::ranges::lower_bound(refused, node.id);
        place == refused.end() || *place != node.id)
      refused.insert(place, node.id);
  }
};

// A pending pod that is ours to place.
struct Member {
  Gang* gang = nullptr;  // Null until its workload's gangs are next formed, or while it is in none of ours.
  uint64_t arrival = 0;
  Setbacks setbacks;

  // What kube-scheduler was told.
  Refusal told = Refusal::kNone;
  bool asleep = false;  // It was refused, and has not been woken since.
  NodeIds approved;     // The nodes that filter answered with.
  uint64_t ticket = 0;  // Of its open bind call.
  std::string preempting_on;
  Time preempting_until;

  // What was asked of the API server, which the watch may not show yet.
  std::optional<std::string> nomination;
  bool gate_lifted = false;

  // While kube-scheduler has yet to come for its planned node.
  Time wake_again = Time::max();
  Time give_up = Time::max();
};

}  // namespace rayberth
