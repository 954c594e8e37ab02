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
                        key.precedence != Precedence::kReplaces);
    };
    if (priority == other.priority && precedence == other.precedence && has_ended == other.has_ended)
      return std::tie(other.urgency, since, arrival, id) <
             std::tie(urgency, other.since, other.arrival, other.id);
    return rank(*this) < rank(other);
  }
};

// What a gang's wait is multiplied and divided by.
struct Weight {
  std::optional<Guess> guess;
  std::chrono::seconds runtime{};  // As the order counts it.
  std::chrono::seconds lead{};     // It counts as having waited that much longer.
  double factor = 1;               // For its tenant's usage.
};

// A waiting gang, as far as the order and backfill ask.
struct QueueEntry : Weight {
  QueueKey key;
  Strings members;  // UIDs.
  Limit limit;
  int64_t gpus = 0;
  std::string tenant;
  uint32_t name_key = 0;
  bool is_large = false;  // It needs as much as a node has.

  bool weighs_like(const QueueEntry& other) const {
    return name_key == other.name_key && gpus == other.gpus && limit.declared == other.limit.declared &&
           limit.endless == other.limit.endless && tenant == other.tenant;
  }
  void weigh(std::optional<Guess> learned, double fair_share, const QueueSettings& settings);
  // The time that it has waited, as a share of how long it will run; and that times `factor`.
  double plain_urgency(Time now) const;
  double urgency(Time now) const { return plain_urgency(now) * factor; }
};

// For these pending pods, with no `arrival`, `id` or `urgency` yet, and not weighed.
QueueEntry entry_for(Strings members, Precedence precedence, Time since, const Cluster& cluster, Time now);
bool is_large(const GangRequest& gang, const Cluster& cluster);

// Whether it is large, has precedence, or has waited long for its length.
bool is_urgent_enough_to_pass(const QueueEntry& gang, Time now);
// Whether the gang is so far ahead of one that reserves that it may take its room.
bool passes(const QueueEntry& gang, const QueueKey& reserver, Time now);
// From when waiting alone brings that about.
Time when_it_passes(const QueueEntry& gang, const QueueEntry& reserver);

// Of the job that has given its room back, and comes with the same images. Null for any other.
const Penalty* penalty_of(const QueueEntry& gang, const Cluster& cluster);
// Whether that is still running, so that the gang gives way to all others.
inline bool is_set_back(const QueueEntry& gang, const Cluster& cluster, Time now) {
  const Penalty* penalty = penalty_of(gang, cluster);
  return penalty != nullptr && now < penalty->until;
}

}  // namespace rayberth
