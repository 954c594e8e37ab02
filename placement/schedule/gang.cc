#include "placement/schedule/gang.h"

namespace rayberth {
namespace {

// One replica's pods.
struct Unit {
  std::vector<const PodNeeds*> waiting;
  Nodes placed;  // Bound, or promised a node.
  bool has_member = false;

  int64_t size() const { return std::ssize(waiting) + std::ssize(placed); }
};

struct Census {
  std::vector<Unit> units;
  int64_t committed = 0;  // Pods that are bound, or past the barrier.
};

Census take_census(const PodNeeds& member, int64_t hosts, const Cluster& cluster, const Ledger& ledger) {
  Census census;
  std::map<std::string, Unit> by_name;
  for (const std::string& uid : cluster.group(member.group_key())) {
    const PodState& pod = *cluster.pod(uid);
    const Reservation* reservation = ledger.find(uid);
    const NodeState* node = reservation != nullptr ? reservation->node : pod.node;
    // A pod from before the group had its rule is scheduled by itself, and a gated one not at all.
    const bool can_join = pod.pending && pod.in_gang && !pod.pending->gated;
    if (pod.deleting || (node == nullptr && !can_join)) continue;
    Unit& unit = by_name[hosts > 1 ? pod.replica : uid];
    unit.has_member |= uid == member.uid;
    if (node == nullptr) {
      unit.waiting.push_back(pod.pending.get());
    } else {
      unit.placed.push_back(node);
      if (reservation == nullptr || reservation->hold == 0) ++census.committed;
    }
  }
  for (auto& [name, unit] : by_name) {
    std::ranges::sort(unit.waiting, {}, &PodNeeds::name);
    census.units.push_back(std::move(unit));
  }
  // Replicas that are partly placed are finished first, then comes the member's own, then the rest by name.
  std::ranges::sort(census.units, {}, [](const Unit& unit) {
    return std::tuple(unit.placed.empty(), !unit.has_member,
                      unit.waiting.empty() ? std::string_view() : unit.waiting[0]->name);
  });
  return census;
}

bool has_bound_head(const PodNeeds& member, const Cluster& cluster) {
  return std::ranges::any_of(cluster.group(member.cluster_uid), [&](const std::string& uid) {
    return cluster.pod(uid)->node != nullptr && !cluster.pod(uid)->deleting;
  });
}

int64_t quorum_of(const GroupRules& rules, const GroupSize& size, bool autoscaling) {
  if (size.hosts > 1 && rules.required_topology.empty() && rules.preferred_topology.empty()) return 1;
  return std::max<int64_t>(autoscaling ? size.min_replicas : size.replicas, 1);
}

// The replicas to place now: the member's own, and enough others to reach the quorum.
std::vector<const Unit*> choose_units(const Census& census, int64_t quorum, int64_t hosts) {
  const auto own = std::ranges::find_if(census.units, &Unit::has_member);
  if (own == census.units.end() || own->size() < hosts) return {};
  int64_t missing = quorum - 1 - std::ranges::count_if(census.units, [&](const Unit& unit) {
                      return unit.waiting.empty() && unit.size() >= hosts;
                    });
  std::vector<const Unit*> chosen;
  for (const Unit& unit : census.units) {
    const bool can_fill_in = missing > 0 && !unit.waiting.empty() && unit.size() >= hosts;
    if (unit.has_member || can_fill_in) chosen.push_back(&unit);
    if (!unit.has_member && can_fill_in) --missing;
  }
  return missing > 0 ? std::vector<const Unit*>() : chosen;
}

void fill(Gang& gang, const std::vector<const Unit*>& units, const PodNeeds& member, int64_t hosts) {
  for (const Unit* unit : units) {
    // Pods beyond the replica's size, as when numOfHosts was lowered, join it one by one.
    std::vector<const PodNeeds*> pods = unit->waiting;
    std::ranges::stable_partition(
        pods, [&](const PodNeeds* pod) { return pod->uid == member.uid || unit->size() == hosts; });
    pods.resize(std::max<int64_t>(hosts - std::ssize(unit->placed), 1));
    gang.members.insert(gang.members.end(), pods.begin(), pods.end());
    gang.layout.replicas.push_back({std::ssize(pods), unit->placed.empty() ? nullptr : unit->placed.front()});
    gang.completes_a_bound_part |= !unit->placed.empty();
  }
}

Gang refused(Refusal refusal, std::string detail = "") {
  return {refusal, std::move(detail)};
}

}  // namespace

Gang form_gang(const PodNeeds& member, const Cluster& cluster, const Ledger& ledger, const Config& config) {
  if (member.cluster_uid.empty()) return refused(Refusal::kNotAWorker);
  if (!member.scheduling.mutual_rule.empty())
    return refused(Refusal::kUnplannable, member.scheduling.mutual_rule);
  const RayClusterSizes* sizes = cluster.ray_cluster(member.cluster_uid);
  if (sizes == nullptr || !sizes->groups.contains(member.group_name)) return refused(Refusal::kNoRayCluster);
  const GroupSize& size = sizes->groups.at(member.group_name);
  if (size.hosts > 1 && member.replica.empty()) {
    return refused(Refusal::kUnplannable,
                   "numOfHosts without KubeRay's replica labels (feature gate RayMultiHostIndexing)");
  }

  const int64_t quorum = quorum_of(member.group, size, sizes->autoscaling);
  const Census census = take_census(member, size.hosts, cluster, ledger);
  const int64_t short_by = (quorum * size.hosts) - census.committed;
  if (std::max(short_by, size.hosts) > config.placement.groups.max_size) {
    return refused(Refusal::kGangTooLarge, fmt::format("at most {} pods", config.placement.groups.max_size));
  }
  Gang gang{.layout = {.rules = member.group, .hierarchy = config.labels.topology_levels}};
  for (const Unit& unit : census.units)
    gang.layout.anchors.insert(gang.layout.anchors.end(), unit.placed.begin(), unit.placed.end());
  // A later pod must not be bound while the gang that makes the quorum can still fail.
  if (quorum > 1 && short_by > 0 && std::ssize(gang.layout.anchors) > census.committed)
    return refused(Refusal::kFirstGangNotBound);

  const std::vector<const Unit*> units = choose_units(census, quorum, size.hosts);
  if (units.empty())
    return refused(Refusal::kMembersMissing,
                   fmt::format("{} pods in all", short_by > 0 ? quorum * size.hosts : size.hosts));
  if (!has_bound_head(member, cluster)) return refused(Refusal::kHeadNotBound);

  fill(gang, units, member, size.hosts);
  gang.completes_a_bound_part |= short_by > 0 && census.committed > 0;
  const bool group_wide = !member.group.required_topology.empty() || !member.group.preferred_topology.empty();
  if (sizes->autoscaling && group_wide && gang.layout.anchors.empty()) {
    gang.layout.growth = std::max<int64_t>((size.max_replicas * size.hosts) - std::ssize(gang.members), 0);
  }
  return gang;
}

}  // namespace rayberth
