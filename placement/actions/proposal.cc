#include "placement/actions/proposal.h"

#include <unordered_set>

#include "placement/actions/scatter.h"
#include "placement/plan/leader.h"
#include "placement/plan/ties.h"
#include "placement/policy/maintenance.h"

namespace rayberth {
namespace {

using Uids = std::unordered_set<std::string_view>;

constexpr size_t kMostGangsBehind = 16;

struct Placed {
  Nodes nodes;
  std::map<std::string_view, const NodeState*> by_replica;
};

Placed placed_in(const Snapshot& view, const std::string& group_key, const Uids& moving) {
  Placed placed;
  for (const PodEntry* entry : view.cluster.group(group_key)) {
    const auto& [uid, pod] = *entry;
    const NodeState* node = view.cluster.place_of(*entry);
    if (node == nullptr || pod.deleting || moving.contains(uid)) continue;
    placed.nodes.push_back(node);
    if (!pod.traits->replica.empty()) placed.by_replica.emplace(pod.traits->replica, node);
  }
  return placed;
}

Togetherness whole_of(const Snapshot& view, const std::string& uid, const Uids& moving) {
  Togetherness whole;
  whole.hierarchy = view.cluster.config().labels.topology_levels;
  const Nodes leaders = placed_in(view, set_key(uid, kLeaderSet), moving).nodes;
  if (!leaders.empty()) whole.leader = leaders.front();
  const Workload* owner = view.cluster.workload(uid);
  whole.is_cluster = owner != nullptr && !owner->cluster.empty();
  if (owner == nullptr || !owner->rules.has_domain()) return whole;
  whole.rules = owner->rules;

  for (const auto& [name, group] : owner->sets) {
    if (!group.opted_out)
      std::ranges::copy(placed_in(view, set_key(uid, name), moving).nodes, std::back_inserter(whole.anchors));
  }
  return whole;
}

PodSetRequest empty_set(std::string name, const PodShape& pod, Nodes anchors, const Togetherness& whole) {
  PodSetRequest set;
  set.name = std::move(name);
  Layout& layout = set.layout;
  layout.rules = pod.group;
  // Where no one domain holds the workload, each of its groups still keeps to as few as it can.
  if (layout.rules.preferred_topology.empty())
    layout.rules.preferred_topology = whole.rules.preferred_topology;
  layout.hierarchy = whole.hierarchy;
  layout.anchors = std::move(anchors);
  layout.leader = whole.leader;
  layout.spread_keys = pod.scheduling.spread_keys;
  return set;
}

void add_tie(const Snapshot& view, const PodNeeds& pod, const Uids& moving, Layout& layout,
             Togetherness& whole) {
  const Tie tie = tie_of(pod, view.cluster);
  if (tie.scope == Tie::Scope::kReplica) {
    layout.rules.replica_topology = tie.key;
    layout.parts_replicas = tie.parts_replicas;
  }
  if (tie.scope == Tie::Scope::kSet) layout.rules.required_topology = tie.key;
  if (tie.scope != Tie::Scope::kWorkload) return;
  whole.rules.required_topology = tie.key;
  whole.anchors.clear();
  for (const auto& [name, set] : view.cluster.workload(pod.workload_id)->sets)
    std::ranges::copy(placed_in(view, set_key(pod.workload_id, name), moving).nodes,
                      std::back_inserter(whole.anchors));
}

void add_set(const Snapshot& view, const Part& part, const Uids& moving, Proposal& proposal) {
  const PodNeeds& first = view.cluster.pending(part.replicas.front().front());
  const Workload* owner = view.cluster.workload(first.workload_id);
  const PodSet* spec = owner == nullptr || first.is_leader ? nullptr : owner->set(first.group_name);
  const GroupSize size = spec == nullptr ? GroupSize() : spec->size;
  Placed placed = placed_in(view, part.group_key, moving);
  PodSetRequest& set = proposal.needs.sets.emplace_back(
      empty_set(first.is_leader ? std::string(kLeaderSetTitle) : first.group_name, first,
                std::move(placed.nodes), proposal.needs.whole));
  set.is_leader = first.is_leader;
  set.layout.scatter = scatter_rule(view.cluster, first);
  add_tie(view, first, moving, set.layout, proposal.needs.whole);

  std::vector<std::pair<const NodeState*, const Strings*>> replicas;
  for (const Strings& uids : part.replicas)
    replicas.emplace_back(
        size.hosts > 1 ? placed.by_replica[view.cluster.pending(uids.front()).replica] : nullptr, &uids);
  std::ranges::stable_partition(replicas, [](const auto& replica) { return replica.first != nullptr; });
  for (const auto& [anchor, uids] : replicas) {
    set.layout.replicas.push_back({std::ssize(*uids), anchor});
    for (const std::string& uid : *uids)
      set.members.emplace_back(&view.cluster.pending(uid), NodeIds(), view.cluster.pod(uid)->traits);
    proposal.uids.insert(proposal.uids.end(), uids->begin(), uids->end());
  }
  if (spec != nullptr && owner->autoscaling && first.group.has_domain() && set.layout.anchors.empty())
    set.layout.growth = std::max<int64_t>((size.max_replicas * size.hosts) - std::ssize(set.members), 0);
}

// A pod says more than its template, since webhooks have seen it.
const PodShape* shape_of_group(const Snapshot& view, const std::string& key, const PodSet& group,
                               GangRequest& needs) {
  for (const PodEntry* pod : view.cluster.group(key)) {
    if (pod->second.pending) return pod->second.pending.get();
  }
  if (!group.shape) return nullptr;
  return needs.shapes
      .emplace_back(std::make_shared<PodShape>(view.cluster.devices().counted(*group.shape, group.claims)))
      .get();
}

void add_growth(const Snapshot& view, const std::string& uid, GangRequest& needs) {
  std::vector<Growth>& growth = needs.growth;
  const Workload& owner = *view.cluster.workload(uid);
  for (const auto& [name, group] : owner.sets) {
    const PodShape* pod = group.leads ? nullptr : shape_of_group(view, set_key(uid, name), group, needs);
    const int64_t pods = std::min<int64_t>(group.size.max_replicas * group.size.hosts, INT32_MAX);
    if (owner.autoscaling && pod != nullptr && pods > 0 && growth.size() < kMostGangsBehind)
      growth.push_back({pod, pods});
  }
}

// Their pods are taken to have the volumes and the affinity of the gang's own.
void add_later_sets(const Snapshot& view, const Gang& gang, GangRequest& needs) {
  const Workload* owner = view.cluster.workload(gang.spec.workload_id);
  for (const std::string& name : gang.spec.later) {
    const PodSet* spec = owner == nullptr ? nullptr : owner->set(name);
    if (spec == nullptr || !spec->comes_later || !spec->shape) continue;
    const PodShape* pod = shape_of_group(view, set_key(gang.spec.workload_id, name), *spec, needs);
    PodSetRequest& set = needs.sets.emplace_back(empty_set(name, *pod, {}, needs.whole));
    set.layout.replicas.assign(spec->size.replicas, {1});
    set.members.assign(spec->size.replicas, {pod, {}, &view.queue.traits_of(gang)});
  }
}

}  // namespace

Draft draft_for(const Snapshot& view, const PodNeeds& pod, const std::vector<Part>& own) {
  Draft draft(view.cluster);
  for (const std::string& uid : view.cluster.nominated_pods()) {
    if (uid == pod.uid || view.cluster.assumed(uid) != nullptr) continue;
    const PodState& other = *view.cluster.pod(uid);
    const NodeState* node = view.cluster.node(other.pending->progress.nominated_node);
    if (node != nullptr && other.priority >= pod.scheduling.priority &&
        std::ranges::count(own, other.traits->group_key, &Part::group_key) == 0) {
      draft.add_pod(*node, other.request());
    }
  }
  return draft;
}

void keep_off_maintenance(const Snapshot& view, const Strings& uids, GangRequest& needs) {
  const Nodes outlasted = outlasted_by(uids, view.cluster);
  for (size_t i = 0; !outlasted.empty() && i < needs.sets.size(); ++i) needs.sets[i].close(outlasted);
}

Proposal propose(const Snapshot& view, const std::string& workload_id, const std::vector<Part>& parts) {
  Proposal proposal{.draft =
                        draft_for(view, view.cluster.pending(parts.front().replicas.front().front()), parts)};
  Uids moving;
  for (const Part& part : parts) {
    for (const Strings& uids : part.replicas) moving.insert(uids.begin(), uids.end());
  }
  GangRequest& needs = proposal.needs;
  needs.whole = whole_of(view, workload_id, moving);
  if (needs.whole.rules.has_domain() && needs.whole.anchors.empty()) add_growth(view, workload_id, needs);
  for (const Part& part : parts) add_set(view, part, moving, proposal);
  for (const std::string& uid : proposal.uids) {
    if (const AssumedPod* assumed = view.cluster.assumed(uid))
      proposal.draft.remove_pod(*assumed->node, assumed->amounts);
  }

  const auto leader = std::ranges::find_if(needs.sets, &PodSetRequest::is_leader);
  if (const GangRequest behind =
          leader == needs.sets.end() ? GangRequest() : gangs_behind(view, workload_id, parts);
      !behind.sets.empty()) {
    const PodShape& pod = *leader->members.front().pod;
    const Nodes candidates = schedulable_nodes(pod, view.cluster);
    leader->closed = ids_without(view.cluster,
                                 room_for_leader(pod, candidates, behind, proposal.draft, view.scorer).nodes);
  }
  keep_off_maintenance(view, proposal.uids, needs);
  return proposal;
}

Proposal propose(const Snapshot& view, const Gang& gang) {
  if (!gang.is_single()) {
    Proposal proposal = propose(view, gang.spec.workload_id, gang.spec.parts);
    add_later_sets(view, gang, proposal.needs);
    if (!gang.spec.later.empty()) keep_off_maintenance(view, gang.members, proposal.needs);
    return proposal;
  }
  const PodNeeds& pod = view.cluster.pending(gang.members.front());
  Proposal proposal{.draft = draft_for(view, pod, {})};
  proposal.uids = gang.members;
  PodSetRequest& set = proposal.needs.sets.emplace_back();
  set.members.emplace_back(&pod, NodeIds(), &view.queue.traits_of(gang));
  set.layout.replicas.push_back({1});
  set.layout.scatter = scatter_of(view.cluster, pod);
  keep_off_maintenance(view, gang.members, proposal.needs);
  return proposal;
}

GangRequest gang_anew(const Snapshot& view, const std::string& workload_id, const Strings& group_keys,
                      bool with_leader) {
  const Workload& owner = *view.cluster.workload(workload_id);
  GangRequest needs;
  needs.whole = whole_of(view, workload_id, {});
  if (with_leader) {
    needs.whole.anchors.clear();
    needs.whole.leader = nullptr;
  }
  for (const auto& [name, group] : owner.sets) {
    const std::string key = set_key(workload_id, name);
    const GroupSize& size = group.size;
    if (!has(group_keys, key) || size.replicas == 0) continue;
    const PodShape* known = shape_of_group(view, key, group, needs);
    if (known == nullptr ||
        size.replicas * size.hosts > view.cluster.settings().groups.max_size - needs.size())
      return {};
    // Webhooks may have added to what a template asks for.
    auto pod = std::make_shared<PodShape>(*known);
    for (const PodEntry* member : view.cluster.group(key))
      pod->request.raise_to(without_devices(member->second.request()));
    needs.shapes.push_back(pod);
    PodSetRequest& set = needs.sets.emplace_back(
        empty_set(group.leads ? std::string(kLeaderSetTitle) : name, *pod, {}, needs.whole));
    set.is_leader = group.leads;
    set.layout.replicas.assign(size.replicas, {size.hosts});
    const PodEntries& like = view.cluster.group(key);
    set.members.assign(size.replicas * size.hosts,
                       {pod.get(), {}, like.empty() ? nullptr : like.front()->second.traits});
  }
  return needs;
}

GangRequest gangs_behind(const Snapshot& view, const std::string& workload_id,
                         const std::vector<Part>& parts) {
  GangRequest behind;
  const Workload* owner = view.cluster.workload(workload_id);
  if (owner == nullptr) return behind;
  behind.whole = whole_of(view, workload_id, {});
  for (const auto& [name, group] : owner->sets) {
    const std::string key = set_key(workload_id, name);
    const GroupSize& size = group.size;
    if (behind.sets.size() == kMostGangsBehind) break;
    if (group.leads || (owner->autoscaling ? size.max_replicas : size.replicas) == 0 ||
        std::ranges::count(parts, key, &Part::group_key) > 0)
      continue;
    const PodShape* pod = shape_of_group(view, key, group, behind);
    if (pod == nullptr || !pod->group.gang) continue;
    Nodes placed = placed_in(view, key, {}).nodes;
    const int64_t replicas =
        quorum_of(pod->group, size, owner->autoscaling) - (std::ssize(placed) / size.hosts);
    if (replicas <= 0 || replicas * size.hosts > view.cluster.settings().groups.max_size - behind.size())
      continue;
    PodSetRequest& set = behind.sets.emplace_back(empty_set(name, *pod, std::move(placed), behind.whole));
    set.layout.replicas.assign(replicas, {size.hosts});
    set.members.assign(replicas * size.hosts, {pod});
  }
  return behind;
}

}  // namespace rayberth
