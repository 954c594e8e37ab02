#pragma once

#include "placement/policy/order.h"
#include "placement/queue/diagnosis.h"

namespace rayberth {

// Something keeps it from being planned: see GangSpec::obstacle.
struct Gathering {};

// It is complete, and has no room. It reserves or evicts for as long as a Reservation names it.
struct Waiting {
  std::shared_ptr<Diagnosis> diagnosis;
  ReservationSet kept_off;  // Those that it had to respect when it was last planned.
  Time ask_again;           // When to ask kube-scheduler once more about members that it rules out.
};

// Every member is assumed, and none is bound until all have reached the barrier.
struct Held {
  Time expires;
  bool alone = false;        // It has one member, and so needs no barrier.
  bool is_deferred = false;  // Its namespace has the most holds, so kube-scheduler is not told of it yet.
  bool answered = false;     // kube-scheduler has come for a member's node.
};

// Bindings are going out. A member leaves the gang when the watch shows it bound, and a gang that runs is
// known only through its pods.
struct Binding {
  Time retries_end;  // Until then a member whose Binding failed keeps its room, if others are bound.
  bool any_bound = false;
  std::string refusal;  // What the API server last said against one.
};

using Phase = std::variant<Gathering, Waiting, Held, Binding>;

// What reviews have found of a gang, so that they need not look again.
struct Searches {
  Victimless victimless;  // For reasons of its own, which its Diagnosis does not share.
  Time hopeless_until;    // These two likewise.
  uint64_t unreclaimed = 0;
  bool considered = false;  // For a reservation.
  Strings withheld;         // The UIDs of those that it would have evicted, had we not only reported that.
};

// What its Events have said. It outlasts the gang's being formed anew.
struct Announced {
  Reason reason;
  Time at;
  std::map<std::string_view, std::string> by_source;  // The reason of the last Event of each action.
};

// Pods that start together or not at all.
struct Gang : QueueEntry {
  GangSpec spec;
  Phase phase;
  GangShape shape;  // A single pod has none until it is planned.
  std::string namespace_name;
  std::string job_id;                // Of its parent job, or else of its workload, if it has one.
  std::optional<int32_t> evicts_as;  // The priority that it evicts with, unless it never does.
  bool finds_victims = false;        // Or else kube-scheduler finds them for it.
  bool outdated = false;             // A member has changed or left since it was formed.
  Time formed_at;
  Time alarm = Time::max();
  Reason reason{Refusal::kNotPlannedYet};  // Why it has no room yet.
  Time reason_since;
  mutable Searches searches;
  mutable Announced announced;

  bool is_single() const { return spec.parts.empty(); }
  bool is_granted() const {
    return std::holds_alternative<Held>(phase) || std::holds_alternative<Binding>(phase);
  }
  bool is_deferred() const {
    return std::holds_alternative<Held>(phase) && std::get<Held>(phase).is_deferred;
  }
  // Null unless it waits, and a plan has failed.
  Diagnosis* diagnosis() const {
    const auto* waiting = std::get_if<Waiting>(&phase);
    return waiting == nullptr ? nullptr : waiting->diagnosis.get();
  }
  // Whether pods that end would let it start.
  bool lacks_only_room() const {
    return diagnosis() != nullptr && !outdated &&
           (reason.refusal == Refusal::kNoDomainHasRoom || reason.refusal == Refusal::kDomainFull ||
            reason.refusal == Refusal::kBehindReservation);
  }
  // Whether reserved room may be all that it lacks.
  bool may_be_kept_off() const {
    return reason.refusal == Refusal::kBehindReservation ||
           (is_single() && reason.refusal == Refusal::kNoDomainHasRoom);
  }
};

}  // namespace rayberth
