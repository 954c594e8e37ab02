#include "placement/cluster/cluster.h"
#include "placement/workload/index.h"

namespace rayberth {
namespace {

// A tenant can make pods that every kubelet rejects, so its word alone closes only so many nodes.
constexpr int64_t kMostOnOneWord = 2;
// No image takes this long to pull.
constexpr std::chrono::hours kLongestCreation(6);

}  // namespace

std::set<const NodeState*> Cluster::nodes_to_close() const {
  const auto bound_of = [&](const std::string& pool) {
    const int64_t percent = config_->health.max_closed_percent;
    return percent == 0 ? 0 : std::max<int64_t>(pools_.at(pool) * percent / 100, 1);
  };
  Nodes candidates;
  std::map<std::string_view, size_t> anywhere;
  std::map<std::pair<std::string_view, std::string_view>, int64_t> in_pool;
  for (const std::string& name : troubled_) {
    const NodeHealth& health = candidates.emplace_back(node(name))->health;
    if (!health.is_fatal()) continue;
    ++anywhere[health.fault.sign];
    ++in_pool[{health.pool, health.fault.sign}];
  }
  // One that so many nodes show is more likely a fault of the monitor's.
  const auto is_believed = [&](const NodeHealth& health) {
    const bool is_on_all = nodes().size() > 1 && anywhere[health.fault.sign] == nodes().size() &&
                           config_->health.max_closed_percent < 100;
    return health.is_fatal() && !is_on_all &&
           in_pool[{health.pool, health.fault.sign}] <= bound_of(health.pool);
  };
  std::ranges::stable_sort(candidates, {}, [](const NodeState* one) {
    return std::pair(!one->health.is_quarantined, !one->health.is_closed);
  });
  std::set<const NodeState*> closed;
  std::map<std::string_view, int64_t> by_pool;
  std::map<std::string_view, int64_t> by_witness;
  for (const NodeState* one : candidates) {
    const NodeHealth& health = one->health;
    if (by_pool[health.pool] == bound_of(health.pool)) continue;
    const std::string* witness =
        health.is_quarantined ? &penalties_.nodes.at(one->node.name).witness : nullptr;
    if (is_believed(health) ||
        (witness != nullptr && (witness->empty() || ++by_witness[*witness] <= kMostOnOneWord))) {
      closed.insert(one);
      ++by_pool[health.pool];
    }
  }
  return closed;
}

ClusterEvents Cluster::review_health(Time now) {
  // The date can be put back.
  if (std::exchange(now_, now) <= now && now < next_health_review_) return {};
  next_health_review_ = Time::max();
  const auto remind = [&](Time time) {
    if (time > now) next_health_review_ = std::min(next_health_review_, time);
  };
  std::set<const NodeState*> changed;
  for (const std::string& name : troubled_) {
    NodeState& state = state_of(name);
    const Penalty* penalty = find_in(penalties_.nodes, name);
    const Time until = penalty == nullptr ? Time() : penalty->until;
    if (std::exchange(state.health.is_quarantined, now < until) != (now < until)) changed.insert(&state);
    remind(until);
    remind(state.health.maintenance);
  }
  const std::set<const NodeState*> closed = nodes_to_close();
  ClusterEvents events;
  for (const std::string& name : troubled_) {
    NodeState& state = state_of(name);
    const auto before = std::tuple(state.health.is_closed, state.leaving);
    const Sign::Evicts evicted = state.evicts;
    state.health.is_closed = closed.contains(&state);
    sum_up(state);
    if (!changed.contains(&state) && before == std::tie(state.health.is_closed, state.leaving)) continue;
    changes_.altered_nodes.insert(name);
    events.emplace_back(NodeChanged{name, state.evicts > evicted});
  }
  return events;
}

void Cluster::note_rejection(const std::string& node_name, const std::string& namespace_name,
                             const std::string& reason, Time now) {
  if (node(node_name) == nullptr) return;
  penalties_.prune(now);
  const std::string& tenant = tenants_.of(namespace_name);
  const auto [entry, is_first] = penalties_.nodes.try_emplace(node_name, Penalty{.witness = tenant});
  Penalty& penalty = entry->second;
  if (penalty.witness != tenant) penalty.witness.clear();
  if (penalty.strike(config_->health.quarantine, now)) penalty.cause = reason;
  ++penalties_revision_;
  troubled_.insert(node_name);
  next_health_review_ = {};
}

void Cluster::note_never_started(const PodTraits& pod, Time now) {
  penalties_.prune(now);
  penalties_.jobs[penalty_key(pod.namespace_name, job_of(pod).name(), pod.images)].strike(
      std::max<std::chrono::seconds>(settings().groups.ready_timeout.value_or(std::chrono::seconds()),
                                     std::chrono::hours(1)),
      now);
  ++penalties_revision_;
}

void Cluster::put_penalties(Penalties penalties) {
  if (penalties == penalties_) return;
  penalties_ = std::move(penalties);
  for (const auto& [name, penalty] : penalties_.nodes) {
    if (node(name) != nullptr) troubled_.insert(name);
  }
  next_health_review_ = {};
}

const Penalty* Cluster::penalty_of(const PodTraits& pod) const {
  if (penalties_.jobs.empty() || pod.workload_id.empty()) return nullptr;
  return find_in(penalties_.jobs, penalty_key(pod.namespace_name, job_of(pod).name(), pod.images));
}

Time Cluster::late_from(const PodState& pod) const {
  const auto& timeout = settings().groups.ready_timeout;
  if (pod.startup == Startup::kStarted || pod.deleting || pod.started_at == 0 || !timeout) return Time::max();
  return Time(std::chrono::seconds(pod.started_at)) +
         (pod.startup == Startup::kCreating ? std::max<std::chrono::seconds>(*timeout, kLongestCreation)
                                            : *timeout);
}

}  // namespace rayberth
