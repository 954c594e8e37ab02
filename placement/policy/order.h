#pragma once

#include "placement/policy/runtime.h"

// Who goes first.
namespace rayberth {

// Of a gang that has pods running already.
enum class Precedence : uint8_t {
  kNone,
  kReplaces,   // It replaces members that were lost.
  kCompletes,  // It is the rest of a gang that is partly bound.
};

// A gang's place in the order: the lesser comes first.
struct QueueKey {
  bool has_ended = false;  // Its job has.
  Precedence precedence = Precedence::kNone;
  int32_t priority = 0;  // Of its highest member.
  double urgency = 0;    // When the queue was last put in order.
  Time since;            // When it began to wait.
  uint64_t arrival = 0;
  uint64_t id = 0;

  bool operator<(const QueueKey& other) const {
    const auto rank = [](const QueueKey& key) {
      return std::tuple(key.has_ended, key.precedence != Precedence::kCompletes, -int64_t{key.priority},
                        key.precedence != Precedence::kReplaces, -key.urgency, key.since, key.arrival,
                        key.id);
    };
    return rank(*this) < rank(other);
  }
};

// A waiting gang, as far as the order and backfill ask.
struct QueueEntry {
  QueueKey key;
  Strings members;  // UIDs.
  Limit limit;
  std::chrono::seconds runtime{};  // As the order counts it.
  bool is_large = false;           // It needs as much as a node has.

  // The time that it has waited, as a share of how long it will run.
  double urgency(Time now) const;
};

// For these pending pods, with no `arrival`, `id` or `urgency` yet.
QueueEntry entry_for(Strings members, Precedence precedence, Time since, const Cluster& cluster, Time now);
bool is_large(const GangRequest& gang, const Cluster& cluster);

// Whether the gang is so far ahead of one that reserves that it may take its room.
bool passes(const QueueEntry& gang, const QueueKey& reserver, Time now);
// From when waiting alone brings that about.
Time when_it_passes(const QueueEntry& gang, const QueueEntry& reserver);

}  // namespace rayberth
