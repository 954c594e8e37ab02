#include "placement/cluster/cluster.h"

#include <bit>

namespace rayberth {

NodeState& Cluster::state_of(const std::string& name) {
  const auto [entry, added] = nodes_.try_emplace(name);
  if (added) {
    entry->second.node.name = name;
    entry->second.id = ++last_id_;
    if (const size_t room = 8 * nodes_.size(); guesses_.size() < room)
      guesses_.assign(std::bit_ceil(room), nullptr);
  }
  return entry->second;
}

void Cluster::set_allocatable(NodeState& state, Amounts allocatable) {
  for (const Amounts::Other& other : state.allocatable.others) {
    if (--suppliers_[other.name] == 0) suppliers_.erase(other.name);
  }
  state.gpus.clear();
  for (const Amounts::Other& other : allocatable.others) {
    ++suppliers_[other.name];
    if (is_gpu(other.name)) state.gpus.push_back(other);
  }
  state.free.add(state.allocatable, -1);
  state.free.add(allocatable);
  state.allocatable = std::move(allocatable);
}

// Every pod and every reservation takes one of `pods`.
void Cluster::drop_if_unused(const NodeState& state) {
  if (!state.known && state.free.pods == 0) nodes_.erase(nodes_.find(state.node.name));
}

void Cluster::put_node(Node node) {
  NodeState& state = state_of(node.name);
  state.list = current(Kind::kNode);
  if (state.known && state.node == node) return;  // Only its heartbeat has changed.
  if (!std::exchange(state.known, true)) sorted_.clear();
  set_allocatable(state, amounts_of(node.allocatable));
  state.facts = facts_of(node, config_->labels.keys);
  state.discouraged = std::ranges::count(node.taints, "PreferNoSchedule", &Taint::effect) > 0;
  state.node = std::move(node);
  state.notes = {};
  changes_.altered_nodes.insert(state.node.name);
}

void Cluster::erase_node(const std::string& name) {
  if (node(name) == nullptr) return;
  NodeState& state = state_of(name);
  state.known = false;
  guess_for(name) = nullptr;
  sorted_.clear();
  set_allocatable(state, {});
  drop_if_unused(state);
}

void Cluster::detach(const std::string& uid, const PodState& pod) {
  nominated_.erase(uid);
  if (pod.node != nullptr) state_of(pod.node->node.name).free.add(pod.request);
  if (const auto group = groups_.find(pod.group_key); group != groups_.end()) {
    group->second.erase(uid);
    if (group->second.empty()) groups_.erase(group);
  }
}

void Cluster::put_pod(const PodNeeds& pod) {
  const auto [entry, added] = pods_.try_emplace(pod.uid);
  const PodState old = std::move(entry->second);
  detach(pod.uid, old);
  PodState& state = entry->second = {.request = pod.request,
                                     .priority = pod.scheduling.priority,
                                     .group_key = pod.group_key(),
                                     .replica = pod.replica,
                                     .deleting = pod.deleting,
                                     .in_gang = pod.group.gang,
                                     .list = current(Kind::kPod)};
  if (pod.node_name.empty()) {
    state.pending = std::make_unique<PodNeeds>(pod);
    if (!pod.scheduling.nominated_node.empty()) nominated_.insert(pod.uid);
  } else {
    NodeState& node = state_of(pod.node_name);
    node.free.add(state.request, -1);
    state.node = &node;
  }
  if (old.node != nullptr && (old.node != state.node || old.request != state.request)) {
    note_freed(*old.node);
    drop_if_unused(*old.node);
  }
  if (state.group_key.empty()) return;
  groups_[state.group_key].insert(pod.uid);
  const bool ungated = old.pending && old.pending->gated != pod.gated;
  changes_.groups |= added || ungated || old.node != state.node || old.deleting != state.deleting;
}

void Cluster::erase_pod(const std::string& uid) {
  const auto entry = pods_.find(uid);
  if (entry == pods_.end()) return;
  const PodState& pod = entry->second;
  detach(uid, pod);
  changes_.groups |= !pod.group_key.empty();
  if (pod.node != nullptr) {
    note_freed(*pod.node);
    drop_if_unused(*pod.node);
  }
  pods_.erase(entry);
}

void Cluster::put_ray_cluster(const std::string& uid, RayClusterSizes sizes) {
  RayClusterState& state = ray_clusters_[uid];
  changes_.groups |= state.sizes != sizes;
  state = {std::move(sizes), current(Kind::kRayCluster)};
}

void Cluster::erase_ray_cluster(const std::string& uid) {
  changes_.groups |= ray_clusters_.erase(uid) > 0;
}

Strings Cluster::unlisted(Kind kind) const {
  Strings keys;
  const auto collect = [&](const auto& objects) {
    for (const auto& [key, object] : objects) {
      if (object.list != current(kind)) keys.push_back(key);
    }
  };
  if (kind == Kind::kNode) collect(nodes_);
  if (kind == Kind::kPod) collect(pods_);
  if (kind == Kind::kRayCluster) collect(ray_clusters_);
  return keys;
}

void Cluster::reserve(const NodeState& node, const Amounts& amounts, int64_t times) {
  NodeState& state = state_of(node.node.name);
  state.reserved.add(amounts, times);
  state.free.add(amounts, -times);
  drop_if_unused(state);
}

const NodeState* Cluster::node(std::string_view name) const {
  const auto found = nodes_.find(name);
  return found == nodes_.end() || !found->second.known ? nullptr : &found->second;
}

const NodeState*& Cluster::guess_for(std::string_view name) const {
  return guesses_[NameHash()(name) & (guesses_.size() - 1)];
}

// Between filter calls the nodes leave the processor's caches, and a hash table's lookup then waits for
// memory four times in a row. Here each pass asks for all that the next will read, and the scorer after it.
Nodes Cluster::nodes_named(std::span<const std::string_view> names) const {
  std::vector<const NodeState**> guesses(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    guesses[i] = &guess_for(names[i]);
    __builtin_prefetch(static_cast<const void*>(guesses[i]));
  }
  for (const NodeState** guess : guesses) {
    if (*guess == nullptr) continue;
    __builtin_prefetch(&(*guess)->free);
    __builtin_prefetch(&(*guess)->notes);
    __builtin_prefetch(&(*guess)->notes.tables);
    __builtin_prefetch(&(*guess)->node.name);
  }
  for (const NodeState** guess : guesses) {
    if (*guess == nullptr) continue;
    __builtin_prefetch((*guess)->node.name.data());
    __builtin_prefetch((*guess)->free.others.data());
    __builtin_prefetch((*guess)->gpus.data());
    __builtin_prefetch((*guess)->notes.tables.data());
  }
  Nodes found(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    const NodeState*& guess = *guesses[i];
    if (guess == nullptr || guess->node.name != names[i]) guess = node(names[i]);
    found[i] = guess;
  }
  return found;
}

const PodState* Cluster::pod(const std::string& uid) const {
  const auto found = pods_.find(uid);
  return found == pods_.end() ? nullptr : &found->second;
}

const RayClusterSizes* Cluster::ray_cluster(const std::string& uid) const {
  const auto found = ray_clusters_.find(uid);
  return found == ray_clusters_.end() ? nullptr : &found->second.sizes;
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

const std::set<std::string>& Cluster::group(const std::string& key) const {
  static const std::set<std::string> none;
  const auto found = groups_.find(key);
  return found == groups_.end() ? none : found->second;
}

}  // namespace rayberth
