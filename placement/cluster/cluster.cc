#include "placement/cluster/cluster.h"

#include "placement/cluster/leaving.h"
#include "placement/workload/index.h"

namespace rayberth {
namespace {

constexpr int64_t kPlenty = int64_t{1} << 48;

void count_down(auto& counts, const auto& key) {
  if (const auto found = counts.find(key); --found->second == 0) counts.erase(found);
}

auto place_in(PodEntries& group, const std::string& uid) {
  return std::ranges::lower_bound(group, uid, {}, &PodEntry::first);
}

uint32_t in_seconds(Time time) {
  const int64_t seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  return static_cast<uint32_t>(std::clamp<int64_t>(seconds, 0, UINT32_MAX));
}

// `times` is 1 for a pod that comes and -1 for one that goes.
void occupy(NodeState& node, const PodState& pod, const Amounts& request, int64_t times) {
  node.free.add(request, -times);
  if (!pod.lifetime.is_fixture) return;
  node.fixed_cpu += times * request.cpu;
  node.fixed_memory += times * request.memory;
}

}  // namespace

const PodTraits* Cluster::join(PodTraits traits) {
  auto& [shared, count] = *traits_.try_emplace(std::move(traits)).first;
  ++count;
  return &shared;
}

NodeState& Cluster::state_of(const std::string& name) {
  const auto [entry, added] = nodes_.try_emplace(name);
  if (added) {
    entry->second.node.name = name;
    entry->second.id = ++last_id_;
  }
  return entry->second;
}

void Cluster::set_allocatable(NodeState& state, const ResourceList& listed) {
  for (const Amounts::Other& other : state.allocatable.others) {
    if (!has(state.unlisted, other.name) && --suppliers_[other.name] == 0) suppliers_.erase(other.name);
  }
  Amounts allocatable = amounts_of(listed);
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
}

void Cluster::learn_from_offer(const PodNeeds& pod, const Nodes& offered) {
  // Bounds what a stream of made-up resources can add to a node.
  constexpr size_t kMostUnlisted = 16;
  for (const auto& [name, amount] : pod.request.others) {
    if (!name.contains('/') || (suppliers_.contains(name) && !(pod.scheduling.has_claims && is_gpu(name))))
      continue;
    Amounts plenty;
    plenty.others.push_back({name, kPlenty});
    for (const NodeState* node : offered) {
      if (node == nullptr || node->allocatable.of(name) > 0 || node->unlisted.size() == kMostUnlisted)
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

// Every promise takes one of `pods`.
void Cluster::drop_if_unused(const NodeState& state) {
  if (!state.known && state.free.pods == 0 && state.pods.empty()) nodes_.erase(nodes_.find(state.node.name));
}

bool Cluster::put_node(Node node) {
  NodeState& state = state_of(node.name);

  if (state.known && state.node == node) return false;
  if (!std::exchange(state.known, true)) sorted_.clear();
  labels_.share(node.labels);
  state.node = std::move(node);
  describe(state);
  return true;
}

bool Cluster::put_devices(const NodeState& node, NodeDevices devices) {
  if (node.node.devices == devices) return false;
  NodeState& state = state_of(node.node.name);
  state.node.devices = std::move(devices);
  describe(state);
  return true;
}

void Cluster::describe(NodeState& state) {
  const Node& node = state.node;
  set_allocatable(state, node.devices.resources.empty() ? node.allocatable : allocatable_with_devices(node));
  state.facts = facts_of(node, config_->labels.keys);
  state.discouraged = std::ranges::count(node.taints, "PreferNoSchedule", &Taint::effect) > 0;
  Leaving leaving = leaving_of(node, config_->drain.signs);
  state.leaving = std::move(leaving.sign);
  state.evicts = leaving.evicts;
  state.closing = node.unschedulable || !state.leaving.empty();
  state.notes = {};
  state.domains.clear();
  closed_.erase(node.name);
  if (node.closed_until) closed_.insert(node.name);
  changes_.altered_nodes.insert(node.name);
}

void Cluster::erase_node(const std::string& name) {
  if (node(name) == nullptr) return;
  NodeState& state = state_of(name);
  state.known = false;
  sorted_.clear();
  closed_.erase(name);
  set_allocatable(state, {});
  changes_.altered_nodes.insert(name);
  drop_if_unused(state);
}

void Cluster::detach(const std::string& uid, const PodState& pod) {
  if (pod.traits == nullptr) return;
  if (pod.node != nullptr) {
    NodeState& node = state_of(pod.node->node.name);
    occupy(node, pod, pod.request(), -1);
    std::erase_if(node.pods, [&](const PodEntry* entry) { return &entry->first == &uid; });
    count_down(priorities_, pod.priority);
  }
  if (const auto group = groups_.find(pod.traits->group_key); group != groups_.end()) {
    group->second.erase(place_in(group->second, uid));
    if (group->second.empty()) groups_.erase(group);
  }
  count_down(traits_, *pod.traits);
  if (!pod.pending) return;
  gated_ -= pod.pending->has_our_gate ? 1 : 0;
  nominated_.erase(uid);
  intruders_.erase(uid);
  unindex(pending_, pod.pending->workload_id, uid);
}

// kube-scheduler keeps room for a nominated pod.
void Cluster::note_unnominated(const PodState& before, const PodState* after) {
  if (!before.pending || before.pending->progress.nominated_node.empty()) return;
  const std::string& name = before.pending->progress.nominated_node;
  if (after != nullptr &&
      name == (after->pending ? after->pending->progress.nominated_node : after->node->node.name))
    return;
  changes_.freed_nodes.insert(name);
  changes_.unnominated_nodes.insert(name);
}

const PodState& Cluster::put_pod(PodNeeds pod) {
  PodEntry& entry = *pods_.try_emplace(pod.uid).first;
  auto& [uid, state] = entry;
  const PodState old = std::move(state);
  const bool intrudes = pod.tolerates_closure && !settings().is_our_scheduler(pod.scheduler_name);
  const bool comes_back = intrudes && !pod.owner.empty();
  const PodTraits* traits =
      join({pod.namespace_name, pod.labels, pod.workload_id, pod.group_key(), pod.replica, pod.request,
            pod.owner, pod.affinity, pod.grace, pod.by_kueue, comes_back});
  const bool is_resized = old.traits != nullptr && old.traits != traits && old.request() != pod.request;
  detach(uid, old);
  const Progress& progress = pod.progress;
  state = {.traits = traits,
           .name = pod.name,
           .lifetime = pod.lifetime,
           .priority = pod.scheduling.priority,
           .bound_at = in_seconds(progress.bound),
           // The start is by the kubelet's clock, which may be slow.
           .started_at = in_seconds(std::max({progress.started, progress.bound, progress.created})),
           .gone_by = in_seconds(progress.gone_by),

           .deleting = pod.deleting,
           .in_gang = pod.group.gang};
  if (!traits->group_key.empty()) {
    PodEntries& group = groups_[traits->group_key];
    group.insert(place_in(group, uid), &entry);
  }
  if (pod.node_name.empty()) {
    gated_ += pod.has_our_gate ? 1 : 0;
    if (!pod.progress.nominated_node.empty()) nominated_.insert(uid);
    if (intrudes && !pod.deleting) intruders_.insert(uid);
    if (!pod.workload_id.empty()) pending_[pod.workload_id].insert(uid);
    state.pending = std::make_unique<PodNeeds>(std::move(pod));
  } else {
    NodeState& node = state_of(pod.node_name);
    occupy(node, state, state.request(), 1);
    node.pods.push_back(&entry);
    ++priorities_[state.priority];
    state.node = &node;
  }
  note_unnominated(old, &state);
  if (old.node != nullptr && (old.node != state.node || is_resized)) {
    note_freed(*old.node);
    drop_if_unused(*old.node);
  }
  return state;
}

bool Cluster::reshape_pod(const std::string& uid, const PodShape& shape) {
  PodState& pod = pods_.at(uid);
  if (pod.pending ? shape == *pod.pending : shape.request == pod.request()) return false;
  if (pod.pending) {
    static_cast<PodShape&>(*pod.pending) = shape;
  } else {
    NodeState& node = state_of(pod.node->node.name);
    occupy(node, pod, pod.request(), -1);
    occupy(node, pod, shape.request, 1);
    note_freed(node);
  }
  PodTraits traits = *pod.traits;
  traits.request = shape.request;
  count_down(traits_, *std::exchange(pod.traits, join(std::move(traits))));
  return true;
}

void Cluster::erase_pod(const std::string& uid) {
  const auto entry = pods_.find(uid);
  if (entry == pods_.end()) return;
  const PodState& pod = entry->second;
  detach(entry->first, pod);
  note_unnominated(pod, nullptr);
  if (pod.node != nullptr) {
    note_freed(*pod.node);
    drop_if_unused(*pod.node);
  }
  pods_.erase(entry);
}

Strings Cluster::keys(Kind kind, std::string_view api_kind) const {
  Strings keys;
  const auto collect = [&](const auto& objects, const auto& is_one) {
    for (const auto& [key, object] : objects) {
      if (is_one(object)) keys.push_back(key);
    }
  };
  const auto is_of_kind = [&](const auto& object) { return object.kind == api_kind; };
  if (kind == Kind::kNode) collect(nodes_, [](const NodeState& node) { return node.known; });
  if (kind == Kind::kPod) collect(pods_, [](const PodState&) { return true; });
  if (kind == Kind::kWorkload) collect(workloads_.all(), is_of_kind);
  if (kind == Kind::kParentJob) collect(workloads_.parent_jobs(), is_of_kind);
  if (kind == Kind::kBudget) collect(budgets_, [](const Budget&) { return true; });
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

Nodes Cluster::nodes_named(std::span<const std::string_view> names) const {
  Nodes found(names.size());
  std::ranges::transform(names, found.begin(), [this](std::string_view name) { return node(name); });
  return found;
}

const PodState* Cluster::pod(const std::string& uid) const {
  const auto found = pods_.find(uid);
  return found == pods_.end() ? nullptr : &found->second;
}

bool Cluster::put_budget(const std::string& uid, Budget budget) {
  return assign(budgets_, uid, std::move(budget));
}

std::vector<const Budget*> Cluster::budgets_of(const PodTraits& traits) const {
  std::vector<const Budget*> found;
  std::optional<LabelSet> labels;
  for (const auto& [uid, budget] : budgets_) {
    if (budget.namespace_name != traits.namespace_name || !budget.selector) continue;
    if (!labels) labels = parse_pairs(traits.labels);
    if (matches(*budget.selector, "", *labels)) found.push_back(&budget);
  }
  return found;
}

int64_t gpus_in(const Amounts& amounts, const PlacementSettings& settings) {
  int64_t gpus = 0;
  for (const auto& [name, amount] : amounts.others)
    gpus += matches_any(settings.gpu_resources, name) ? amount : 0;
  return gpus;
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

const PodEntries& Cluster::group(const std::string& key) const {
  static const PodEntries none;
  const auto found = groups_.find(key);
  return found == groups_.end() ? none : found->second;
}

const std::set<std::string>& Cluster::pending_pods(const std::string& workload_id) const {
  return entry_of(pending_, workload_id);
}

}  // namespace rayberth
