#include "placement/workload/pod.h"

#include "kube/api/closure.h"
#include "labels/gpu_rules.h"
#include "labels/other_schedulers.h"
#include "placement/workload/name_key.h"

namespace rayberth {
namespace {

std::string owner_of(const ObjectMeta& pod) {
  const Owner& owner = pod.controller;
  if (owner.kind.empty()) return "";
  const std::string hash = '-' + value_of(pod.labels, "pod-template-hash");
  if (owner.kind == "ReplicaSet" && owner.name.ends_with(hash))
    return "deployment/" + owner.name.substr(0, owner.name.size() - hash.size());
  return lower(owner.kind) + '/' + owner.name;
}

}  // namespace

bool PodTraits::operator<(const PodTraits& other) const {
  static const PodAffinity none;
  const auto fields = [](const PodTraits& pod) {
    const Amounts& asked = pod.request;
    return std::tie(asked.cpu, asked.memory, asked.pods, pod.group_key, pod.replica, pod.labels,
                    pod.namespace_name, pod.workload_id, asked.others, pod.owner, pod.grace, pod.by_kueue,
                    pod.comes_back, pod.images, pod.affinity ? *pod.affinity : none);
  };
  const auto order = fields(*this) <=> fields(other);
  if (order != 0 || request.devices == other.request.devices) return order < 0;
  return key_of_devices(request) < key_of_devices(other.request);
}

std::pair<PodNeeds, std::optional<Directives>> decode_lone_pod(const Json& object, const Pod& pod) {
  PodNeeds needs;
  const ResourceList requests = decode_pod_requests(object);
  needs.request = amounts_of(requests);
  needs.request.pods = 1;
  needs.eligibility.constraint = pod.constraint;
  needs.eligibility.tolerations = pod.tolerations;
  needs.tolerates_closure = tolerates(pod.tolerations, closed_taint());
  std::erase_if(needs.eligibility.tolerations, [](const Toleration& one) { return one.key == kClosedTaint; });
  needs.scheduling = decode_scheduling(object);
  needs.affinity = decode_pod_affinity(object["spec"], pod.meta.namespace_name);
  needs.grace = decode_seconds(object["spec"]["terminationGracePeriodSeconds"], 30);
  needs.by_kueue = is_managed_by_kueue(pod.meta);
  needs.owner = owner_of(pod.meta);
  std::string images;
  for (const Container& container : pod.containers) images += container.image + ' ';
  needs.images = key_of_name(images);
  needs.name_key =
      key_of_name(without_suffix(needs.owner.empty() ? pod.meta.name : pod.meta.controller.name));

  needs.uid = pod.meta.uid.empty() ? pod.meta.key() : pod.meta.uid;  // Only a pod from a file has none.
  needs.namespace_name = pod.meta.namespace_name;
  needs.name = pod.meta.name;
  needs.node_name = pod.node_name;
  needs.scheduler_name = pod.scheduler_name;
  needs.claims = decode_claim_refs(object, needs.namespace_name);
  needs.progress = decode_progress(object);
  needs.labels = format_pairs(pod.meta.labels);
  const std::string& owner = pod.meta.controller.kind;
  needs.lifetime.deadline = decode_seconds(object["spec"]["activeDeadlineSeconds"]);
  needs.lifetime.is_service =
      owner == "ReplicaSet" || owner == "StatefulSet" || owner == "ReplicationController";
  needs.lifetime.is_fixture = owner == "DaemonSet" || owner == "Node";
  needs.deleting = pod.meta.deleting;
  needs.has_our_gate = has(pod.gates, kGate);
  std::erase(needs.other_gates = pod.gates, kGate);

  needs.reserved = value_of(pod.meta.annotations, kReservedStatus);
  needs.eviction = value_of(pod.meta.annotations, kEvictionStatus);
  needs.marked = pod.meta.annotations.contains(kClusterRulesStatus);
  needs.opted_out = has_opted_out(pod.meta.annotations);
  if (needs.opted_out) return {std::move(needs), std::nullopt};
  auto rules = parse_directives(pod.meta.annotations);
  if (!rules) {
    needs.bad_rule = rules.error().message;
    return {std::move(needs), std::nullopt};
  }
  needs.eligibility.rules = resolve_gpu_rules(rules->node, requests);
  needs.lifetime.max_runtime = static_cast<uint32_t>(rules->max_runtime.count());
  needs.lifetime.is_protected = pod.meta.annotations.contains(kProtectedStatus);
  needs.spread_key = rules->spread_key;
  needs.pack = rules->pack;
  needs.move_after = rules->move_after;
  needs.group = rules->group;
  return {std::move(needs), std::move(*rules)};
}

}  // namespace rayberth
