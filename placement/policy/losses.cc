#include "placement/policy/losses.h"

#include <unordered_set>

namespace rayberth {
namespace {

// A list in which no pod comes twice.
class Distinct {
 public:
  void add(const PodEntries& pods) {
    std::ranges::copy_if(pods, std::back_inserter(pods_),
                         [&](const PodEntry* pod) { return seen_.insert(pod).second; });
  }
  const PodEntries& pods() const { return pods_; }
  PodEntries take() { return std::move(pods_); }

 private:
  PodEntries pods_;
  std::unordered_set<const PodEntry*> seen_;
};

PodEntries only_running(PodEntries pods) {
  std::erase_if(pods,
                [](const PodEntry* pod) { return pod->second.node == nullptr || pod->second.deleting; });
  return pods;
}

// Its controller deletes the rest of a replica that loses a host.
PodEntries with_their_replicas(const PodEntries& lost, PodEntries group) {
  std::set<std::string_view> replicas;
  for (const PodEntry* pod : lost) replicas.insert(pod->second.traits->replica);
  replicas.erase("");
  std::erase_if(group, [&](const PodEntry* pod) { return !replicas.contains(pod->second.traits->replica); });
  Distinct all;
  all.add(lost);
  all.add(group);
  return all.take();
}

// `lost` are of one group.
void add_with_their_gang(PodEntries lost, const Cluster& cluster, Time now, Distinct& all) {
  const PodState& first = lost.front()->second;
  const PodTraits& traits = *first.traits;
  const Workload* owner = cluster.workload(traits.workload_id);
  const auto is_gang = [](const auto& group) {
    return !group.second.leads && group.second.shape.has_value();
  };
  // No gang is of use without its leader.
  const bool whole = owner != nullptr &&
                     (owner->rules.gang || (traits.is_leader() && std::ranges::any_of(owner->sets, is_gang)));
  const PodEntries group = running_in(traits.group_key, cluster);
  lost = with_their_replicas(lost, group);
  const bool keeps_minimum =
      owner != nullptr && std::ssize(group) - std::ssize(lost) >= minimum_of(traits.set_name(), *owner);
  if ((!whole && !first.in_gang) || keeps_minimum) return all.add(lost);
  // The leader of a job that has ended has its logs.
  if (!whole || (!traits.is_leader() && cluster.job_of(traits).life(now) == Life::kEnded))
    return all.add(group);

  for (const auto& [name, spec] : owner->sets) {
    if (spec.leads || !spec.opted_out) all.add(running_in(set_key(traits.workload_id, name), cluster));
  }
  all.add(lost);
}

}  // namespace

PodEntries running_in(const std::string& group_key, const Cluster& cluster) {
  return only_running(cluster.group(group_key));
}

Job job_helped_by(const PodTraits& pod, const Cluster& cluster) {
  const Workload* helped = pod.may_help() ? cluster.workload(cluster.workloads().id_for(pod)) : nullptr;
  return helped == nullptr ? cluster.job_of(pod) : cluster.workloads().job_of(*helped);
}

int64_t minimum_of(std::string_view set_name, const Workload& owner, bool for_its_job) {
  const PodSet* set = owner.set(set_name);
  if (set == nullptr || set->leads) return INT64_MAX;
  return set->size.hosts * minimum_replicas(set->shape ? set->shape->group : GroupRules(), set->size,
                                            owner.autoscaling, owner.rules.gang || for_its_job);
}

std::set<std::string> ended_by(const PodEntries& victims, const Cluster& cluster) {
  std::set<std::string> ids;
  std::map<std::string_view, PodEntries> groups;
  for (const PodEntry* victim : victims) {
    const PodTraits& traits = *victim->second.traits;
    const std::string& id = cluster.workloads().id_for(traits);
    if (victim->second.deleting || cluster.workload(id) == nullptr) continue;
    if (traits.may_help() || traits.is_leader()) {
      ids.insert(id);
    } else {
      groups[traits.group_key].push_back(victim);
    }
  }
  for (const auto& [key, lost] : groups) {
    const PodTraits& traits = *lost.front()->second.traits;
    const Workload& owner = *cluster.workload(traits.workload_id);
    const PodEntries group = running_in(traits.group_key, cluster);
    if (owner.set(traits.set_name()) != nullptr &&
        std::ssize(group) - std::ssize(with_their_replicas(lost, group)) <
            minimum_of(traits.set_name(), owner, true))
      ids.insert(traits.workload_id);
  }
  return ids;
}

std::set<std::string> requeued_by(const PodEntries& victims, const Cluster& cluster, Time now) {
  PodEntries own;
  std::ranges::copy_if(victims, std::back_inserter(own), [&](const PodEntry* victim) {
    return job_helped_by(*victim->second.traits, cluster).is_requeued(now);
  });
  return ended_by(own, cluster);
}

PodEntries running_for(const std::string& workload_id, const Cluster& cluster) {
  const Workload& owner = *cluster.workload(workload_id);
  PodEntries pods = only_running(cluster.helpers_of(owner));
  for (const auto& [name, set] : owner.sets)
    std::ranges::copy(running_in(set_key(workload_id, name), cluster), std::back_inserter(pods));
  return pods;
}

PodEntries evicted_with(const PodEntries& victims, const Cluster& cluster, Time now) {
  PodEntries lone;
  std::map<std::string_view, PodEntries> groups;
  for (const PodEntry* victim : victims) {
    const std::string& key = victim->second.traits->group_key;
    if (!victim->second.deleting) (key.empty() ? lone : groups[key]).push_back(victim);
  }
  Distinct all;
  all.add(lone);
  for (auto& [key, lost] : groups) add_with_their_gang(std::move(lost), cluster, now, all);
  for (const std::string& id : requeued_by(all.pods(), cluster, now)) all.add(running_for(id, cluster));
  return all.take();
}

PodEntries lost_with(const PodEntries& victims, const Cluster& cluster, Time now) {
  const PodEntries evicted = evicted_with(victims, cluster, now);
  Distinct all;
  all.add(evicted);
  for (const PodEntry* pod : evicted) {
    const PodTraits& traits = *pod->second.traits;
    const Workload* owner = traits.is_leader() ? cluster.workload(traits.workload_id) : nullptr;
    // A parent job's driver does not outlive its leader, though the workers may.
    if (owner == nullptr || (owner->outlives_leader && owner->parent_id.empty())) continue;
    for (const auto& [name, spec] : owner->sets)
      all.add(running_in(set_key(traits.workload_id, name), cluster));
  }
  return all.take();
}

}  // namespace rayberth
