#include "placement/queue/diagnosis.h"

#include <boost/container_hash/hash.hpp>

#include "placement/policy/maintenance.h"
#include "placement/queue/wakers.h"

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

GangShape shape_of(const GangSpec& spec, const Cluster& cluster) {
  GangShape shape;
  const std::string& member = spec.parts.empty() ? spec.key : spec.parts.front().replicas.front().front();
  shape.by_kueue = cluster.job_of(*cluster.pod(member)->traits).is_managed_by_kueue();
  if (spec.parts.empty()) {
    const PodNeeds& pod = *cluster.pod(spec.key)->pending;
    shape.scope = "single";
    shape.sets.emplace_back(pod, "", 1, 1);
    hash_hardware(shape.hardware, pod, cluster);
  }
  if (const Workload* owner = cluster.workload(spec.workload_id)) {
    shape.whole = owner->rules;
    shape.is_cluster = !owner->cluster.empty();
  }
  shape.outlasted = outlasted_by(spec.members(), cluster).size();
  if (!spec.later.empty()) shape.scope = spec.key;
  for (const Part& part : spec.parts) {
    const PodNeeds& first = *cluster.pod(part.replicas.front().front())->pending;
    GangShape::Set& set =
        shape.sets.emplace_back(first, spec.parts.size() > 1 ? first.group_name : "", part.replicas.size());
    for (const Strings& replica : part.replicas) {
      set.pods += replica.size();
      const auto is_alike = [&](const std::string& uid) { return set.pod == *cluster.pod(uid)->pending; };
      if (!std::ranges::all_of(replica, is_alike)) shape.scope = spec.key;
    }
    if (!first.is_leader || spec.parts.size() == 1) hash_hardware(shape.hardware, first, cluster);
  }
  return shape;
}

Diagnosis::Diagnosis(const GangRequest& gang, Reason reason, std::string remark, int64_t least_missing)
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

int64_t Diagnosis::slots_on(const NodeState* node, const Draft& draft) const {
  int64_t total = 0;
  for (const auto& [request, eligibility] : wants_) {
    const int64_t count = node == nullptr ? 0 : slots(request, draft.free(*node));
    if (count > 0 && is_eligible(eligibility, *node)) total += count;
  }
  return total;
}

void Diagnosis::weigh(const Cluster::Changes& changes, uint64_t serial, const Draft& draft) {
  if (std::exchange(weighed_, serial) == serial) return;
  const Cluster& cluster = draft.cluster();
  const Draft emptied(cluster, Draft::Base::kEmptied);
  if (helped_by_anything_ || is_woken_by(reason_.refusal, Waker::kAnyRoomFreed)) missing_ = 0;
  const bool room_helps = is_woken_by(reason_.refusal, Waker::kRoomFreed);
  for (auto name = changes.freed_nodes.begin(); room_helps && stands() && name != changes.freed_nodes.end();
       ++name)
    missing_ -= slots_on(cluster.node(*name), draft);
  // A node that the gang cannot use may still hold an anchor, or bring a topology key.
  const bool any_node_counts = anchored_ || is_woken_by(reason_.refusal, Waker::kAnyNodeChanged);
  for (auto name = changes.altered_nodes.begin(); stands() && name != changes.altered_nodes.end(); ++name) {
    if (any_node_counts || slots_on(cluster.node(*name), emptied) > 0) missing_ = 0;
  }
}

size_t GangShape::Hash::operator()(const GangShape& shape) const {
  size_t hash = shape.hardware;
  boost::hash_combine(hash, std::tie(shape.scope, shape.kept_off));
  for (const GangShape::Set& set : shape.sets) {
    const Amounts& request = set.pod.request;
    boost::hash_combine(
        hash, std::tie(set.name, set.pods, set.pod.scheduling.priority, request.cpu, request.memory));
    for (const Amounts::Other& other : request.others) boost::hash_combine(hash, other.amount);
  }
  return hash;
}

std::shared_ptr<Diagnosis> Diagnoses::find(const GangShape& shape) const {
  const auto found = diagnoses_.find(shape);
  std::shared_ptr<Diagnosis> diagnosis = found == diagnoses_.end() ? nullptr : found->second.lock();
  return diagnosis && diagnosis->stands() ? diagnosis : nullptr;
}

void Diagnoses::share(const GangShape& shape, const std::shared_ptr<Diagnosis>& diagnosis) {
  diagnoses_[shape] = diagnosis;
  if (diagnoses_.size() < prune_at_) return;
  std::erase_if(diagnoses_, [](const auto& entry) { return entry.second.expired(); });
  prune_at_ = 2 * diagnoses_.size();
}

}  // namespace rayberth
