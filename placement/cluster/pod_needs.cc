#include "placement/cluster/pod_needs.h"

#include "kube/api/closure.h"
#include "labels/gpu_rules.h"
#include "labels/other_schedulers.h"
#include "labels/ray_pod.h"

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

std::string head_key(const std::string& cluster_uid) {
  return fmt::format("{}/{}", cluster_uid, kHeadGroup);
}
std::string worker_key(const std::string& cluster_uid, const std::string& group_name) {
  return cluster_uid + '/' + group_name;
}

std::string PodNeeds::group_key() const {
  if (cluster_uid.empty()) return "";
  return is_head ? head_key(cluster_uid) : worker_key(cluster_uid, group_name);
}

PodNeeds decode_needs(const Json& object, const Pod& pod) {
  const StringMap& labels = pod.meta.labels;
  const std::string& type = value_of(labels, kNodeTypeLabel);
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

  needs.uid = pod.meta.uid.empty() ? pod.meta.key() : pod.meta.uid;  // Only a pod from a file has none.
  needs.namespace_name = pod.meta.namespace_name;
  needs.name = pod.meta.name;
  needs.node_name = pod.node_name;
  needs.scheduler_name = pod.scheduler_name;
  needs.claims = decode_claim_refs(object, needs.namespace_name);
  needs.progress = decode_progress(object);
  needs.labels = format_pairs(labels);
  const std::string& owner = pod.meta.controller.kind;
  needs.tenure.deadline = decode_seconds(object["spec"]["activeDeadlineSeconds"]);
  needs.tenure.is_service =
      owner == "ReplicaSet" || owner == "StatefulSet" || owner == "ReplicationController";
  needs.tenure.is_fixture = owner == "DaemonSet" || owner == "Node";
  needs.deleting = pod.meta.deleting;
  needs.has_our_gate = has(pod.gates, kGate);
  needs.has_other_gates = pod.gates.size() > (needs.has_our_gate ? 1U : 0U);

  needs.is_head = type == "head";
  needs.marked = pod.meta.annotations.contains(kClusterRulesStatus);
  needs.group_name = value_of(labels, "ray.io/group");
  if (!is_label_value(needs.group_name)) needs.group_name.clear();
  needs.replica =
      value_of(labels, labels.contains(kReplicaNameLabel) ? kReplicaNameLabel : kReplicaIndexLabel);
  if (pod.meta.controller.kind == "RayCluster" && (needs.is_head || type == "worker"))
    needs.cluster_uid = scoped_uid(needs.namespace_name, pod.meta.controller.uid);

  needs.opted_out = value_of(pod.meta.annotations, "rayberth.io/inject") == "false";
  if (needs.opted_out) return needs;
  if (const auto directives = parse_directives(pod.meta.annotations)) {
    needs.eligibility.rules = resolve_gpu_rules(directives->node, requests);
    needs.tenure.max_runtime = static_cast<uint32_t>(directives->max_runtime.count());
    needs.spread_key = directives->spread_key;
    needs.pack = directives->pack;
    needs.move_after = directives->move_after;
    needs.tenure.is_protected = pod.meta.annotations.contains(kProtectedStatus);
    if (directives->drain ? directives->drain->count() > 0 && !type.empty() : type == "worker")
      needs.tenure.drain = directives->drain ? Tenure::Drain::kYes : Tenure::Drain::kByDefault;
    // Only the RayCluster's own rules put a head in a gang.
    if (!needs.is_head) needs.group = directives->group;
  } else {
    needs.bad_rule = directives.error().message;
  }
  return needs;
}

PodNeeds decode_pod_needs(const Json& object) {
  return decode_needs(object, decode_pod(object));
}

}  // namespace rayberth
