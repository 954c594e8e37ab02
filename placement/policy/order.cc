#include "placement/policy/order.h"

#include <cmath>

namespace rayberth {
namespace {

// From here on the oldest comes first, so that no flood of short jobs keeps a long one waiting for ever.
constexpr int kMostUrgency = 16;
// A job that needs less than a node is soon ahead of a long one, and there is no end of such jobs. So it
// passes a reservation only when it has waited this share of its own run.
constexpr double kUrgencyToPass = 0.1;

// A guess costs its job nothing if it is wrong, so it counts for less than a limit. The fewer GPUs a job has,
// the more is added to it, since small jobs find room anyway.
constexpr double kGpusAtFaceValue = 256;
// So that a job that is known to be short is ahead of unknown ones from its first second.
constexpr std::chrono::seconds kLead(60);

using Seconds = std::chrono::duration<double>;

}  // namespace

void QueueEntry::weigh(std::optional<Guess> learned, double fair_share, const QueueSettings& settings) {
  factor = fair_share;
  guess = limit.is_declared() || limit.endless ? std::nullopt : learned;
  runtime = std::max(limit.is_declared() ? limit.declared : settings.default_runtime, settings.min_runtime);
  lead = {};
  if (!guess) return;
  const double markup = std::sqrt(std::max(kGpusAtFaceValue / static_cast<double>(gpus), 1.0));
  const auto learnt =
      std::chrono::ceil<std::chrono::seconds>(std::max(guess->typical, settings.min_runtime) * markup);
  // No worse than no guess, so that a new name gains nothing.
  if (learnt >= runtime) return;
  lead = kLead;
  runtime = learnt;
}

double QueueEntry::plain_urgency(Time now) const {
  return std::min<double>(Seconds(now - key.since + lead) / runtime, kMostUrgency);
}

QueueEntry entry_for(Strings members, Precedence precedence, Time since, const Cluster& cluster, Time now) {
  QueueEntry entry{{}, {.precedence = precedence, .priority = INT32_MIN, .since = since}};
  for (const std::string& uid : members) {
    entry.key.priority = std::max(entry.key.priority, cluster.pending(uid).scheduling.priority);
    entry.gpus += cluster.gpus_in(cluster.pending(uid).request);
  }
  const PodState& first = *cluster.pod(members.front());
  entry.key.has_ended = cluster.job_of(*first.traits).life(now) == Life::kEnded;
  entry.tenant = cluster.tenants().of(first.traits->namespace_name);
  entry.name_key = first.name_key;
  entry.limit = limit_of(members, cluster);
  entry.members = std::move(members);
  return entry;
}

// The pods of DaemonSets leave a little less than all of a node's cores and memory.
bool is_large(const GangRequest& gang, const Cluster& cluster) {
  return std::ranges::any_of(gang.sets, [&](const PodSetRequest& set) {
    Amounts all;
    for (const PodSetRequest& other : gang.sets)
      all.add(other.members.front().pod->request, std::ssize(other.members));
    const PodShape& pod = *set.members.front().pod;
    return std::ranges::any_of(cluster.nodes(), [&](const NodeState* node) {
      const Amounts& whole = node->allocatable;
      const bool fills = (10 * all.cpu >= 9 * whole.cpu && all.cpu > 0) ||
                         (10 * all.memory >= 9 * whole.memory && all.memory > 0) ||
                         std::ranges::any_of(node->gpus, [&](const Amounts::Other& gpus) {
                           return all.of(gpus.name) >= gpus.amount;
                         });
      return fills && fits(pod.request, whole) && is_eligible(pod.eligibility, *node);
    });
  });
}

const Penalty* penalty_of(const QueueEntry& gang, const Cluster& cluster) {
  if (cluster.penalties().jobs.empty()) return nullptr;
  const Penalty* penalty = nullptr;
  for (const std::string& uid : gang.members) {
    penalty = cluster.penalty_of(*cluster.pod(uid)->traits);
    if (penalty == nullptr) break;
  }
  return penalty;
}

bool is_urgent_enough_to_pass(const QueueEntry& gang, Time now) {
  return gang.key.precedence != Precedence::kNone || gang.is_large || gang.urgency(now) >= kUrgencyToPass;
}

bool passes(const QueueEntry& gang, const QueueKey& reserver, Time now) {
  return gang.key < reserver &&
         (gang.key.priority > reserver.priority || is_urgent_enough_to_pass(gang, now));
}

Time when_it_passes(const QueueEntry& gang, const QueueEntry& reserver) {
  if (gang.key.priority != reserver.key.priority || &gang == &reserver) return Time::max();
  // Each one's urgency rises in a line from its start, by one in its pace, up to its ceiling.
  const Time start = gang.key.since - gang.lead;
  const Seconds pace = gang.runtime / gang.factor;
  const Seconds other_pace = reserver.runtime / reserver.factor;
  const Seconds later = start - (reserver.key.since - reserver.lead);
  if (pace >= other_pace && later >= Seconds() && gang.factor <= reserver.factor) return Time::max();
  const double ceiling = kMostUrgency * gang.factor;
  double urgency = kMostUrgency * reserver.factor;
  if (gang.key < reserver.key) {
    urgency = 0;
  } else if (pace < other_pace && later / (other_pace - pace) <= urgency) {
    urgency = later / (other_pace - pace);
  } else if (gang.factor <= reserver.factor && gang.key.since >= reserver.key.since) {
    // Of two that are as urgent as can be, the older is ahead.
    return Time::max();
  }
  urgency = std::max(urgency, gang.is_large ? 0 : kUrgencyToPass);
  // Nobody waits for that long, and the clock does not reach much further.
  if (urgency > ceiling || pace * urgency > std::chrono::years(20)) return Time::max();
  return start + std::chrono::ceil<std::chrono::seconds>(pace * urgency) + std::chrono::seconds(1);
}

}  // namespace rayberth
