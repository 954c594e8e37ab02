#include "placement/plan/casualties.h"

#include <unordered_set>

#include "placement/cluster/jobs.h"

namespace rayberth {
namespace {

// A list in which no pod comes twice.
class Distinct {
 public:
  void add(const Tenants& pods) {
    std::ranges::copy_if(pods, std::back_inserter(pods_),
                         [&](const Tenant* pod) { return seen_.insert(pod).second; });
  }
  Tenants take() { return std::move(pods_); }

 private:
  Tenants pods_;
  std::unordered_set<const Tenant*> seen_;
};

// KubeRay deletes the rest of a replica that loses a host.
Tenants with_their_replicas(const Tenants& lost, Tenants group) {
  std::set<std::string_view> replicas;
  for (const Tenant* pod : lost) replicas.insert(pod->second.kin->replica);
  replicas.erase("");
  std::erase_if(group, [&](const Tenant* pod) { return !replicas.contains(pod->second.kin->replica); });
  Distinct all;
  all.add(lost);
  all.add(group);
  return all.take();
}

// `lost` are of one group.
void add_with_their_gang(Tenants lost, const Cluster& cluster, Time now, Distinct& all) {
  const PodState& first = lost.front()->second;
  const Kin& kin = *first.kin;
  const RayClusterNeeds* owner = cluster.ray_cluster(kin.cluster_uid);
  const auto is_gang = [](const auto& group) { return group.second.shape.has_value(); };
  // No gang is of use without its head.
  const bool whole = owner != nullptr &&
                     (owner->rules.gang || (kin.is_head() && std::ranges::any_of(owner->groups, is_gang)));
  const Tenants group = running_in(kin.group_key, cluster);
  lost = with_their_replicas(lost, group);
  const bool keeps_minimum = owner != nullptr && std::ssize(group) - std::ssize(lost) >=
                                                     minimum_of(kin.group_key, kin.cluster_uid, *owner);
  if ((!whole && !first.in_gang) || keeps_minimum) return all.add(lost);
  // The head of a job that has ended has its logs.
  if (!whole || (!kin.is_head() && life_of(kin, cluster, now) == Life::kEnded)) return all.add(group);
  all.add(running_in(head_key(kin.cluster_uid), cluster));
  for (const auto& [name, spec] : owner->groups) {
    if (!spec.opted_out) all.add(running_in(worker_key(kin.cluster_uid, name), cluster));
  }
  all.add(lost);
}

}  // namespace

Tenants running_in(const std::string& group_key, const Cluster& cluster) {
  Tenants pods = cluster.group(group_key);
  std::erase_if(pods, [](const Tenant* pod) { return pod->second.node == nullptr || pod->second.deleting; });
  return pods;
}

int64_t minimum_of(const std::string& group_key, const std::string& cluster_uid,
                   const RayClusterNeeds& owner) {
  for (const auto& [name, group] : owner.groups) {
    if (worker_key(cluster_uid, name) != group_key) continue;
    const GroupRules rules = group.shape ? group.shape->group : GroupRules();
    if (rules.size > 0) return rules.size * group.size.hosts;
    if (group.size.hosts > 1 && !rules.has_domain() && !owner.rules.gang) return 0;
    return (owner.autoscaling ? group.size.min_replicas : group.size.replicas) * group.size.hosts;
  }
  return INT64_MAX;
}

Tenants casualties_of(const Tenants& victims, const Cluster& cluster, Time now) {
  Tenants lone;
  std::map<std::string_view, Tenants> groups;
  for (const Tenant* victim : victims) {
    const std::string& key = victim->second.kin->group_key;
    if (!victim->second.deleting) (key.empty() ? lone : groups[key]).push_back(victim);
  }
  Distinct all;
  all.add(lone);
  for (auto& [key, lost] : groups) add_with_their_gang(std::move(lost), cluster, now, all);
  return all.take();
}

Tenants losses_of(const Tenants& victims, const Cluster& cluster, Time now) {
  const Tenants casualties = casualties_of(victims, cluster, now);
  Distinct all;
  all.add(casualties);
  for (const Tenant* casualty : casualties) {
    const Kin& kin = *casualty->second.kin;
    const RayClusterNeeds* owner = kin.is_head() ? cluster.ray_cluster(kin.cluster_uid) : nullptr;
    // A RayJob's driver does not outlive its head, though the workers may.
    if (owner == nullptr || (owner->outlives_head && owner->job_uid.empty())) continue;
    for (const auto& [name, spec] : owner->groups)
      all.add(running_in(worker_key(kin.cluster_uid, name), cluster));
  }
  return all.take();
}

}  // namespace rayberth
