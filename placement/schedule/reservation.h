#pragma once

#include "placement/policy/eviction.h"
#include "placement/schedule/gang.h"

namespace rayberth {

// What a waiting gang will need of one node.
struct Claim {
  std::string node_name;
  Amounts amounts;
  Amounts kept;  // The part of the node's free room that was kept for it when it was last looked at.
};

struct Victim {
  enum class Cause : uint8_t { kPriority, kOverrun, kMove, kNodeLeaving };
  enum class Stage : uint8_t { kRehearsing, kRehearsed, kSent, kLeaving };

  Cause cause = Cause::kPriority;
  Stage stage = Stage::kRehearsing;
};

// Room that is kept for a waiting gang as it comes free. Unlike a promise, it is not there yet.
struct Reservation {
  enum class Stage : uint8_t {
    kReserving,   // It waits for pods to end, and moves when others would end sooner.
    kRehearsing,  // Its victims' evictions are being tried as dry runs, and its members vetted.
    kClosing,     // Its nodes are being closed to other schedulers.
    kEvicting,    // It stays where it is, and nobody backfills.
  };

  std::string member;  // A UID, by which its gang is found, however often that is formed anew.
  Stage stage = Stage::kReserving;
  Standing standing;
  Preemptor preemptor;  // A pod that it could preempt may borrow its room.
  Time starts_by;       // If every pod in the way keeps to its limit.
  std::vector<Claim> claims;
  std::set<std::string> awaited;          // The UIDs of the pods whose end it waits for.
  std::map<std::string, Victim> victims;  // By UID.
  std::set<std::string> unvetted;         // UIDs of members.
  Strings neighbours;  // The UIDs of pods that it must be near, which no other job may evict meanwhile.
  Time began;
  Time expires = Time::max();
};

// They are told apart by a bit each.
inline constexpr size_t kMostReservations = 32;

}  // namespace rayberth
