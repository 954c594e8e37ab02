#include "placement/policy/order.h"

namespace rayberth {
namespace {

// From here on the oldest comes first, so that no flood of short jobs keeps a long one waiting for ever.
constexpr int kMostUrgency = 16;
// A job that needs less than a node is soon ahead of a long one, and there is no end of such jobs. So it
// passes a reservation only when it has waited this share of its own run.
constexpr double kUrgencyToPass = 0.1;

}  // namespace

double QueueEntry::urgency(Time now) const {
  return std::min<double>(std::chrono::duration<double>(now - key.since) / runtime, kMostUrgency);
}

QueueEntry entry_for(Strings members, Precedence precedence, Time since, const Cluster& cluster, Time now) {
  QueueKey key{.precedence = precedence, .priority = INT32_MIN, .since = since};
  for (const std::string& uid : members)
    key.priority = std::max(key.priority, cluster.pending(uid).scheduling.priority);
  key.has_ended = cluster.job_of(*cluster.pod(members.front())->traits).life(now) == Life::kEnded;
  const QueueSettings& settings = cluster.settings().queue;
  const Limit limit = limit_of(members, cluster);
  return {key, std::move(members), limit,
          std::max(limit.is_declared() ? limit.declared : settings.default_runtime, settings.min_runtime)};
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

bool passes(const QueueEntry& gang, const QueueKey& reserver, Time now) {
  return gang.key < reserver &&
         (gang.key.priority > reserver.priority || gang.key.precedence != Precedence::kNone ||
          gang.is_large || gang.urgency(now) >= kUrgencyToPass);
}

Time when_it_passes(const QueueEntry& gang, const QueueEntry& reserver) {
  using Seconds = std::chrono::duration<double>;
  if (gang.key.priority != reserver.key.priority || &gang == &reserver) return Time::max();
  const Time since = gang.key.since;
  if (gang.runtime >= reserver.runtime && since >= reserver.key.since) return Time::max();
  // One that runs longer can only get ahead by being the older of two that are as urgent as can be.
  double urgency = kMostUrgency;
  if (gang.key < reserver.key) {
    urgency = 0;
  } else if (gang.runtime < reserver.runtime) {
    urgency = Seconds(since - reserver.key.since) / (reserver.runtime - gang.runtime);
  }
  if (urgency > kMostUrgency) return Time::max();
  return since +
         std::chrono::ceil<std::chrono::seconds>(gang.runtime *
                                                 std::max(urgency, gang.is_large ? 0 : kUrgencyToPass)) +
         std::chrono::seconds(1);
}

}  // namespace rayberth
