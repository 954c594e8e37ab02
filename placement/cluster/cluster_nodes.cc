#include "placement/cluster/cluster.h"
#include "placement/workload/index.h"

namespace rayberth {
namespace {

constexpr int64_t kPlenty = kLargestAmount;
// A spot node that is still there this long after its notice is another of the same name.
constexpr std::chrono::minutes kNoticeTime(10);

}  // namespace

NodeState& Cluster::state_of(const std::string& name) {
  const auto [entry, added] = nodes_.try_emplace(name);
  if (added) {
    entry->second.node.name = name;
    entry->second.id = ++last_id_;
  }
  return entry->second;
}

void Cluster::set_allocatable(NodeState& state, Amounts allocatable, Amounts split) {
  for (const Amounts::Other& other : state.allocatable.others) {
    if (!has(state.unlisted, other.name) && --suppliers_[other.name] == 0) suppliers_.erase(other.name);
  }

  state.gpus.clear();
  for (const Amounts::Other& other : allocatable.others) {
    ++suppliers_[other.name];
    if (is_gpu(other.name)) state.gpus.push_back(other);
  }
  std::erase_if(state.unlisted,
                [&](const std::string& name) { return !state.known || allocatable.of(name) > 0; });
  for (const std::string& name : state.unlisted) allocatable.others.push_back({name, kPlenty});
  state.free.add(state.allocatable, -1);
  state.free.add(allocatable);
  state.allocatable = std::move(allocatable);
  state.free.add(state.split);
  state.free.add(split, -1);
  state.split = std::move(split);
}

void Cluster::learn_from_offer(const PodNeeds& pod, const Nodes& offered) {
  // Bounds what a stream of made-up resources can add to a node.
  constexpr size_t kMostUnlisted = 16;
  for (const auto& [name, amount] : pod.request.others) {
    if (!name.contains('/') || plain_amount(pod.request, name) <= 0 ||
        (suppliers_.contains(name) && !(pod.scheduling.has_claims && is_gpu(name))))
      continue;
    Amounts plenty;
    plenty.others.push_back({name, kPlenty});
    for (const NodeState* node : offered) {
      if (node == nullptr || node->allocatable.of(name) > 0 || node->unlisted.size() == kMostUnlisted)
        continue;
      if (const DeviceInventory* devices = inventory_of(node->allocatable);
          devices != nullptr && devices->class_serving(name))
        continue;
      // A count of 0 is also what a device plugin leaves while it restarts, and we may be first to hear of
      // that.
      if (node->node.allocatable.contains(name) && !pod.scheduling.has_claims) continue;
      NodeState& state = state_of(node->node.name);
      state.unlisted.push_back(name);
      state.allocatable.add(plenty);
      state.free.add(plenty);
      changes_.altered_nodes.insert(state.node.name);
    }
  }
}

// Every assumed pod takes one of `pods`.
void Cluster::drop_if_unused(const NodeState& state) {
  if (!state.known && state.free.pods == 0 && state.pods.empty()) nodes_.erase(nodes_.find(state.node.name));
}

ClusterEvents Cluster::put_node(Node node, Time now) {
  const Time* interruption = find_in(interruptions_, node.name);
  node.interrupted = interruption != nullptr && now < *interruption + kNoticeTime;
  NodeState& state = state_of(node.name);
  node.devices = state.node.devices;
  if (state.known && state.node == node) return {};
  const auto evicted = state.known ? state.evicts : Sign::Evicts::kNone;
  // Whoever uncordons a node says that it is mended.
  if (state.known && state.node.unschedulable && !node.unschedulable)
    penalties_revision_ += penalties_.nodes.erase(node.name);
  if (!std::exchange(state.known, true)) sorted_.clear();
  labels_.share(node.labels);
  state.node = std::move(node);
  describe(state);
  return {NodeChanged{state.node.name, state.evicts > evicted}};
}

ClusterEvents Cluster::note_interruption(const std::string& node_name, Time time, Time now) {
  std::erase_if(interruptions_, [&](const auto& old) { return now >= old.second + kNoticeTime; });
  interruptions_[node_name] = std::max(interruptions_[node_name], time);
  return node(node_name) == nullptr ? ClusterEvents() : put_node(node(node_name)->node, now);
}

void Cluster::forget_health(NodeState& state) {
  if (!state.health.pool.empty()) add_to_count(pools_, std::exchange(state.health.pool, {}), -1);
  if (!troubled_.empty()) next_health_review_ = {};
  troubled_.erase(state.node.name);
}

void Cluster::read_health(NodeState& state) {
  const Node& node = state.node;
  const Result<Time> maintenance = maintenance_of(node);
  forget_health(state);
  NodeHealth& health = state.health;
  health.fault = fault_of(node, config_->health.signs);
  health.is_ready = is_ready(node);
  health.is_quarantined &= penalties_.nodes.contains(node.name);
  health.is_closed &= health.is_fatal() || health.is_quarantined;
  health.maintenance = maintenance.value_or(Time::max());
  health.withdrawn_gpus = 0;
  const DeviceInventory* devices = inventory_of(state.allocatable);
  for (const auto& [name, amount] : amounts_of(node.capacity).others) {
    if (is_gpu(name) && (devices == nullptr || !devices->gpus().contains(name)) && !has(state.unlisted, name))
      health.withdrawn_gpus += amount - state.allocatable.of(name);
  }
  health.pool = state.gpus.empty() && health.withdrawn_gpus == 0 ? "no GPU" : "GPU " + state.facts.gpu_model;
  ++pools_[health.pool];
  if (!health.fault.sign.empty() || health.withdrawn_gpus > 0 || maintenance != Time::max() ||
      penalties_.nodes.contains(node.name)) {
    troubled_.insert(node.name);
    next_health_review_ = {};
  }
  sum_up(state);
}

void Cluster::sum_up(NodeState& state) const {
  const NodeHealth& health = state.health;
  Shown leaving = leaving_of(state.node, config_->drain.signs);
  if (leaving.sign.empty() && now_ >= health.maintenance) leaving.sign = kMaintenanceKey;
  state.leaving = std::move(leaving.sign);
  state.evicts = health.is_closed ? std::max(leaving.evicts, health.fault.evicts) : leaving.evicts;
  state.closing = state.node.unschedulable || !state.leaving.empty() || !health.is_ready || health.is_closed;
  state.suspect = health.is_suspect();
  state.notes = {};
}

void Cluster::describe(NodeState& state) {
  const Node& node = state.node;
  if (const auto inventory = devices_.inventory_of(node)) {
    state.node.devices = inventory->common_gpu();
    set_allocatable(state, with(amounts_of(node.allocatable), amounts_of(inventory)),
                    devices_.split_cards(*inventory));
  } else {
    state.node.devices = {};
    set_allocatable(state, amounts_of(node.allocatable), {});
  }
  state.facts = facts_of(node, config_->labels.keys);
  state.discouraged = std::ranges::count(node.taints, "PreferNoSchedule", &Taint::effect) > 0;
  read_health(state);
  state.domains.clear();
  closed_.erase(node.name);
  if (node.closed_until) closed_.insert(node.name);
  changes_.altered_nodes.insert(node.name);
}

ClusterEvents Cluster::erase_node(const std::string& name) {
  if (node(name) == nullptr) return {};
  NodeState& state = state_of(name);
  forget_health(state);
  penalties_revision_ += penalties_.nodes.erase(name);
  state.known = false;
  sorted_.clear();
  closed_.erase(name);
  set_allocatable(state, {}, {});
  changes_.altered_nodes.insert(name);
  drop_if_unused(state);
  return {NodeChanged{name}};
}

void Cluster::take_room(const NodeState& node, const Amounts& amounts, int64_t times) {
  NodeState& state = state_of(node.node.name);
  state.assumed.add(amounts, times);
  state.free.add(amounts, -times);
  drop_if_unused(state);
}

void Cluster::assume(const PodNeeds& pod, const NodeState& node, bool in_hold) {
  take_room(node, pod.request, 1);
  forget(pod.uid, &node);
  assumed_.emplace(pod.uid, AssumedPod{&node, pod.request, in_hold, pod.namespace_name});
  tenants_.add(pod.namespace_name, gpus_in(pod.request));
}

void Cluster::forget(const std::string& uid, const NodeState* bound_to) {
  const auto entry = assumed_.extract(uid);
  if (!entry) return;
  const AssumedPod& pod = entry.mapped();
  if (pod.node != bound_to) note_freed(*pod.node);
  take_room(*pod.node, pod.amounts, -1);
  tenants_.add(pod.namespace_name, -gpus_in(pod.amounts));
}

const AssumedPod* Cluster::assumed(const std::string& uid) const {
  return find_in(assumed_, uid);
}

const NodeState* Cluster::place_of(const PodEntry& pod) const {
  const AssumedPod* place = pod.second.pending ? assumed(pod.first) : nullptr;
  return place != nullptr ? place->node : pod.second.node;
}

const NodeState* Cluster::node(std::string_view name) const {
  const auto found = nodes_.find(name);
  return found == nodes_.end() || !found->second.known ? nullptr : &found->second;
}

Nodes Cluster::nodes_named(std::span<const std::string_view> names) const {
  Nodes found(names.size());
  std::ranges::transform(names, found.begin(), [this](std::string_view name) { return node(name); });
  return found;
}

const Nodes& Cluster::nodes() const {
  if (!sorted_.empty()) return sorted_;
  for (const auto& entry : nodes_) {
    if (entry.second.known) sorted_.push_back(&entry.second);
  }
  std::ranges::sort(sorted_, {},
                    [](const NodeState* state) -> const std::string& { return state->node.name; });
  return sorted_;
}

}  // namespace rayberth
