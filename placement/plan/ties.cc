#include "placement/plan/ties.h"

namespace rayberth {
namespace {

bool selects(const PodTerm& term, const PodTraits& pod) {
  return term.selects(pod.namespace_name, parse_pairs(pod.labels)).value_or(false);
}

bool attracts(const PodTraits& other, const PodAffinity& affinity) {
  return std::ranges::all_of(affinity.required, [&](const PodTerm& term) { return selects(term, other); });
}

bool attracts_other_sets(const PodNeeds& pod, const Workload& owner, const Cluster& cluster) {
  return std::ranges::any_of(owner.sets, [&](const auto& set) {
    const PodEntries& pods = cluster.group(set_key(pod.workload_id, set.first));
    return set.first != pod.set_name() && !pods.empty() &&
           attracts(*pods.front()->second.traits, *pod.affinity);
  });
}

// By the other pods of its set.
Tie tie_within_set(const PodNeeds& pod, bool has_replicas, const Cluster& cluster) {
  Tie tie{.key = pod.affinity->required.front().topology_key};
  bool is_of_all = true;
  bool is_of_replica = true;
  for (const PodEntry* entry : cluster.group(pod.group_key())) {
    const PodTraits& other = *entry->second.traits;
    if (entry->first == pod.uid || entry->second.deleting) continue;
    const bool is_mate = has_replicas && other.replica == pod.replica;
    const bool is_joined = attracts(other, *pod.affinity);
    is_of_all &= is_joined;
    is_of_replica &= is_joined == is_mate;
    tie.parts_replicas |= !is_mate && std::ranges::any_of(pod.affinity->forbidden, [&](const PodTerm& term) {
      return term.topology_key == tie.key && selects(term, other);
    });
  }
  if (is_of_replica && (has_replicas || tie.parts_replicas)) {
    tie.scope = Tie::Scope::kReplica;
  } else if (is_of_all || is_of_replica) {
    tie.scope = is_of_all ? Tie::Scope::kSet : Tie::Scope::kNone;
  } else {
    tie.scope = Tie::Scope::kUnplannable;
  }
  return tie;
}

}  // namespace

Tie tie_of(const PodNeeds& pod, const Cluster& cluster) {
  const Workload* owner =
      pod.affinity && !pod.affinity->required.empty() ? cluster.workload(pod.workload_id) : nullptr;
  if (owner == nullptr || !attracts(*cluster.pod(pod.uid)->traits, *pod.affinity)) return {};
  const PodSet* set = owner->set(pod.set_name());
  Tie tie = tie_within_set(pod, set != nullptr && set->size.hosts > 1 && !pod.replica.empty(), cluster);
  if (attracts_other_sets(pod, *owner, cluster)) tie.scope = Tie::Scope::kWorkload;
  const GroupRules& rules = tie.scope == Tie::Scope::kWorkload ? owner->rules : pod.group;
  const std::string& asked =
      tie.scope == Tie::Scope::kReplica ? rules.replica_topology : rules.required_topology;
  const auto is_other = [&](const std::string& key) { return !key.empty() && key != tie.key; };
  if (tie.scope != Tie::Scope::kNone &&
      (is_other(asked) || std::ranges::any_of(pod.affinity->required, is_other, &PodTerm::topology_key)))
    tie.scope = Tie::Scope::kUnplannable;
  return tie;
}

}  // namespace rayberth
