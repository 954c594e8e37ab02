#include "placement/schedule/failure.h"

#include <boost/container_hash/hash.hpp>

namespace rayberth {
namespace {

void hash_hardware(size_t& hash, const PodShape& pod, const Cluster& cluster) {
  const NodeRules& rules = pod.eligibility.rules;
  for (const Amounts::Other& other : pod.request.others) {
    if (cluster.is_gpu(other.name)) boost::hash_combine(hash, other.name);
  }
  for (const Strings* values : {&rules.gpu_models, &rules.market_types, &rules.zones, &rules.regions})
    boost::hash_combine(hash, *values);
  boost::hash_combine(hash, rules.gpu_memory_mib);
  for (const Term& term : pod.eligibility.constraint.terms) {
    for (const Requirement& requirement : term)
      boost::hash_combine(hash, std::tie(requirement.key, requirement.op, requirement.values));
  }
  for (const Toleration& toleration : pod.eligibility.tolerations) boost::hash_combine(hash, toleration.key);
}

}  // namespace

GangShape shape_of(const Lineup& lineup, const Cluster& cluster) {
  GangShape shape;
  const std::string& member =
      lineup.parts.empty() ? lineup.key : lineup.parts.front().replicas.front().front();
  shape.by_kueue = cluster.job_of(*cluster.pod(member)->traits).is_managed_by_kueue();
  if (lineup.parts.empty()) {
    const PodNeeds& pod = *cluster.pod(lineup.key)->pending;
    shape.scope = "single";
    shape.sets.emplace_back(pod, "", 1, 1);
    hash_hardware(shape.hardware, pod, cluster);
  }
  if (const Workload* owner = cluster.workload(lineup.workload_id)) shape.whole = owner->rules;
  for (const Part& part : lineup.parts) {
    const PodNeeds& first = *cluster.pod(part.replicas.front().front())->pending;
    GangShape::Set& set =
        shape.sets.emplace_back(first, lineup.parts.size() > 1 ? first.group_name : "", part.replicas.size());
    for (const Strings& replica : part.replicas) {
      set.pods += replica.size();
      const auto is_alike = [&](const std::string& uid) { return set.pod == *cluster.pod(uid)->pending; };
      if (!std::ranges::all_of(replica, is_alike)) shape.scope = lineup.key;
    }
    if (!first.is_leader || lineup.parts.size() == 1) hash_hardware(shape.hardware, first, cluster);
  }
  return shape;
}

Failure::Failure(const GangRequest& gang, Reason reason, std::string remark, int64_t least_missing)
    : reason_(std::move(reason)),
      remark_(std::move(remark)),
      missing_(least_missing),
      anchored_(!gang.whole.anchors.empty()) {
  for (const PodSetRequest& set : gang.sets) {
    for (const PodRequest* kind : set.kinds()) wants_.emplace_back(set.request(), kind->pod->eligibility);
    anchored_ |= !set.layout.anchors.empty() || !set.closed.empty();
    // A leader is kept off nodes for the sake of other pods, which any node may take.
    helped_by_anything_ |= !set.closed.empty();
  }
}

int64_t Failure::slots_on(const NodeState* node, const Draft& draft) const {
  int64_t total = 0;
  for (const auto& [request, eligibility] : wants_) {
    const int64_t count = node == nullptr ? 0 : slots(request, draft.free(*node));
    if (count > 0 && is_eligible(eligibility, *node)) total += count;
  }
  return total;
}

void Failure::weigh(const Cluster::Changes& changes, uint64_t serial, const Draft& draft) {
  if (std::exchange(weighed_, serial) == serial) return;
  const Cluster& cluster = draft.cluster();
  const Draft emptied(cluster, Draft::Base::kEmptied);
  if (helped_by_anything_) missing_ = 0;
  for (auto name = changes.freed_nodes.begin(); stands() && name != changes.freed_nodes.end(); ++name)
    missing_ -= slots_on(cluster.node(*name), draft);
  // A node that the gang cannot use may still hold an anchor, or bring a topology key.
  const bool any_node_counts = anchored_ || reason_.refusal == Refusal::kNoTopologyKey;
  for (auto name = changes.altered_nodes.begin(); stands() && name != changes.altered_nodes.end(); ++name) {
    if (any_node_counts || slots_on(cluster.node(*name), emptied) > 0) missing_ = 0;
  }
}

size_t SharedFailures::Hash::operator()(const GangShape& shape) const {
  size_t hash = shape.hardware;
  boost::hash_combine(hash, std::tie(shape.scope, shape.kept_off));
  for (const GangShape::Set& set : shape.sets) {
    const Amounts& request = set.pod.request;
    boost::hash_combine(hash, std::tie(set.name, set.pods, request.cpu, request.memory));
    for (const Amounts::Other& other : request.others) boost::hash_combine(hash, other.amount);
  }
  return hash;
}

std::shared_ptr<Failure> SharedFailures::find(const GangShape& shape) const {
  const auto found = failures_.find(shape);
  std::shared_ptr<Failure> failure = found == failures_.end() ? nullptr : found->second.lock();
  return failure && failure->stands() ? failure : nullptr;
}

void SharedFailures::share(const GangShape& shape, const std::shared_ptr<Failure>& failure) {
  failures_[shape] = failure;
  if (failures_.size() < prune_at_) return;
  std::erase_if(failures_, [](const auto& entry) { return entry.second.expired(); });
  prune_at_ = 2 * failures_.size();
}

}  // namespace rayberth
