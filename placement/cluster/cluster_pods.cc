#include "placement/cluster/cluster.h"
#include "placement/workload/index.h"

namespace rayberth {
namespace {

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

bool is_watched_as_it_starts(const PodNeeds& pod) {
  return !pod.workload_id.empty() && (pod.group.gang || pod.marked || pod.is_leader);
}

bool asks_for_the_same(const PodNeeds& a, const PodNeeds& b) {
  const auto part = [](const PodNeeds& pod) {
    return std::tie(static_cast<const PodShape&>(pod), pod.scheduler_name, pod.bad_rule, pod.opted_out,
                    pod.workload_id, pod.is_leader, pod.marked, pod.group_name, pod.replica, pod.lifetime,
                    pod.move_after, pod.by_kueue);
  };
  return part(a) == part(b) && a.other_gates.empty() == b.other_gates.empty();
}

}  // namespace

// `times` is 1 for a pod that comes and -1 for one that goes.
void Cluster::occupy(NodeState& node, const PodState& pod, const Amounts& request, int64_t times) {
  node.free.add(request, -times);
  tenants_.add(pod.traits->namespace_name, times * gpus_in(request));
  if (!pod.lifetime.is_fixture) return;
  node.fixed_cpu += times * request.cpu;
  node.fixed_memory += times * request.memory;
}

const PodTraits* Cluster::join(PodTraits traits) {
  auto& [shared, count] = *traits_.try_emplace(std::move(traits)).first;
  ++count;
  return &shared;
}

void Cluster::detach(const std::string& uid, const PodState& pod) {
  if (pod.traits == nullptr) return;
  if (pod.node != nullptr) {
    NodeState& node = state_of(pod.node->node.name);
    occupy(node, pod, pod.request(), -1);
    std::erase_if(node.pods, [&](const PodEntry* entry) { return &entry->first == &uid; });
    count_down(priorities_, pod.priority);
    marked_.erase(uid);
    if (pod.startup != Startup::kStarted) unstarted_.erase({late_from(pod), &entry(uid)});
  }
  if (const auto group = groups_.find(pod.traits->group_key); group != groups_.end()) {
    PodEntries& pods = group->second.pods;
    pods.erase(place_in(pods, uid));
    group->second.running -= pod.node != nullptr && !pod.deleting ? 1 : 0;
    if (pods.empty()) groups_.erase(group);
  }
  if (pod.traits->may_help())
    unindex(helpers_, scoped_uid(pod.traits->namespace_name, pod.traits->owner), &entry(uid));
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

void Cluster::pardon_if_started(const PodTraits& pod) {
  const Workload* owner = penalty_of(pod) == nullptr ? nullptr : workload(pod.workload_id);
  if (owner == nullptr || !pending_pods(pod.workload_id).empty()) return;
  std::set<std::string> keys;
  for (const auto& [name, set] : owner->sets) {
    for (const PodEntry* other : group(set_key(pod.workload_id, name))) {
      if (other->second.startup != Startup::kStarted || other->second.deleting) return;
      keys.insert(penalty_key(pod.namespace_name, owner->job, other->second.traits->images));
    }
  }
  for (const std::string& key : keys) penalties_revision_ += penalties_.jobs.erase(key);
}

const PodState& Cluster::store_pod(const PodNeeds& pod) {
  PodEntry& entry = *pods_.try_emplace(pod.uid).first;
  auto& [uid, state] = entry;
  const PodState old = std::move(state);
  const bool intrudes = pod.tolerates_closure && !settings().is_our_scheduler(pod.scheduler_name);
  const bool comes_back = intrudes && !pod.owner.empty();
  const PodTraits* traits =
      join({pod.namespace_name, pod.labels, pod.workload_id, pod.group_key(), pod.replica, pod.request,
            pod.owner, pod.affinity, pod.grace, pod.by_kueue, comes_back, pod.images});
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
           .name_key = pod.name_key,
           .deleting = pod.deleting,
           .in_gang = pod.group.gang,
           .readiness = progress.readiness};
  if (traits->may_help()) helpers_[scoped_uid(pod.namespace_name, pod.owner)].insert(&entry);
  if (!traits->group_key.empty()) {
    Group& group = groups_[traits->group_key];
    group.pods.insert(place_in(group.pods, uid), &entry);
    if (!pod.node_name.empty() && !pod.deleting) group.peak = std::max(group.peak, ++group.running);
  }
  if (pod.node_name.empty()) {
    gated_ += static_cast<size_t>(pod.has_our_gate);
    if (!pod.progress.nominated_node.empty()) nominated_.insert(uid);
    if (intrudes && !pod.deleting) intruders_.insert(uid);
    if (!pod.workload_id.empty()) pending_[pod.workload_id].insert(uid);
    state.pending = std::make_unique<PodNeeds>(pod);
  } else {
    NodeState& node = state_of(pod.node_name);
    occupy(node, state, state.request(), 1);
    node.pods.push_back(&entry);
    ++priorities_[state.priority];
    if (pod.is_leader && !pod.eviction.empty()) marked_[uid] = pod.eviction;
    state.node = &node;
    if (is_watched_as_it_starts(pod)) state.startup = progress.startup;
    if (const Time late = late_from(state); late != Time::max()) unstarted_.emplace(late, &entry);
    if (old.startup != state.startup && state.startup == Startup::kStarted) pardon_if_started(*traits);
  }
  note_unnominated(old, &state);
  if (old.node != nullptr && (old.node != state.node || is_resized)) {
    note_freed(*old.node);
    drop_if_unused(*old.node);
  }
  return state;
}

ClusterEvents Cluster::put_pod(PodNeeds& pod) {
  devices_.put_pod(pod);
  ClusterEvents events;
  const PodState* known = this->pod(pod.uid);
  const PodNeeds* before = known == nullptr ? nullptr : known->pending.get();
  if (known != nullptr &&
      (known->traits->group_key != pod.group_key() || known->traits->replica != pod.replica))
    events.emplace_back(PodRegrouped{known->traits->workload_id, pod.workload_id});
  if (pod.node_name.empty() && !pod.deleting) {
    const bool is_respecified =
        before == nullptr || !asks_for_the_same(*before, pod) || (pod.has_our_gate && !before->has_our_gate);
    events.emplace_back(
        PodPending{pod.uid, is_respecified, before == nullptr ? Progress() : before->progress});
  } else {
    const bool is_new = known == nullptr || before != nullptr;
    const bool has_changed = is_new || known->deleting != pod.deleting || known->request() != pod.request;
    // Whoever waits is to be reminded of the time at which it is late.
    const bool is_setback = is_watched_as_it_starts(pod) && pod.progress.startup > Startup::kCreating &&
                            (is_new || known->startup != pod.progress.startup);
    const bool is_exposed = !is_new && known->readiness < pod.progress.readiness && !budgets_.empty();
    if (intruders_.contains(pod.uid) || is_setback || is_exposed ||
        (!has_changed && known->lifetime != pod.lifetime))
      events.emplace_back(OutlookChanged{});
    if (has_changed)
      events.emplace_back(PodSettled{pod.uid, pod.workload_id, pod.node_name,
                                     is_new && !pod.node_name.empty(), pod.deleting});
  }
  if (const std::string& old = known == nullptr ? pod.workload_id : known->traits->workload_id;
      old != pod.workload_id && workloads_.erase_member(old, pod.uid))
    events.emplace_back(WorkloadChanged{old});
  if (pod.member && workloads_.put_member(pod)) events.emplace_back(WorkloadChanged{pod.workload_id});
  store_pod(pod);
  return events;
}

ClusterEvents Cluster::erase_pod(const std::string& uid) {
  const PodState* known = pod(uid);
  if (known == nullptr) return {};
  ClusterEvents events = {
      PodSettled{.uid = uid, .workload_id = known->traits->workload_id, .has_gone = true}};
  if (intruders_.contains(uid)) events.emplace_back(OutlookChanged{});
  if (const std::string& id = known->traits->workload_id; workloads_.erase_member(id, uid))
    events.emplace_back(WorkloadChanged{id});
  devices_.erase_pod(uid);
  drop_pod(uid);
  return events;
}

void Cluster::recount_pod(const std::string& uid, ClusterEvents& events) {
  PodState* pod = find_in(pods_, uid);
  const std::optional<PodShape> shape = pod == nullptr ? std::nullopt : devices_.shape_of(uid);
  if (!shape || (pod->pending ? *shape == *pod->pending : shape->request == pod->request())) return;
  if (pod->pending) {
    events.emplace_back(PodRecounted{uid, gpus_in(pod->request()) > 0});
    static_cast<PodShape&>(*pod->pending) = *shape;
  } else {
    NodeState& node = state_of(pod->node->node.name);
    occupy(node, *pod, pod->request(), -1);
    occupy(node, *pod, shape->request, 1);
    note_freed(node);
    if (node.assumed.pods > 0) events.emplace_back(NodeChanged{node.node.name});
  }
  PodTraits traits = *pod->traits;
  traits.request = shape->request;
  count_down(traits_, *std::exchange(pod->traits, join(std::move(traits))));
}

void Cluster::drop_pod(const std::string& uid) {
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

const PodState* Cluster::pod(const std::string& uid) const {
  return find_in(pods_, uid);
}

const PodEntries& Cluster::group(const std::string& key) const {
  static const PodEntries none;
  const auto found = groups_.find(key);
  return found == groups_.end() ? none : found->second.pods;
}

PodEntries Cluster::helpers_of(const Workload& workload) const {
  const auto* found = find_in(helpers_, scoped_uid(workload.namespace_name, workload.helper));
  PodEntries pods = found == nullptr ? PodEntries() : PodEntries(found->begin(), found->end());
  std::ranges::sort(pods, {}, &PodEntry::first);
  return pods;
}

int64_t Cluster::peak_of(const std::string& key) const {
  const Group* group = find_in(groups_, key);
  return group == nullptr ? 0 : group->peak;
}

const std::set<std::string>& Cluster::pending_pods(const std::string& workload_id) const {
  return entry_of(pending_, workload_id);
}

}  // namespace rayberth
