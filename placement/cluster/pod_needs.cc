#include "placement/cluster/pod_needs.h"

#include "labels/ray_pod.h"

namespace rayberth {

std::string PodNeeds::group_key() const {
  return cluster_uid.empty() || is_head ? cluster_uid : cluster_uid + '/' + group_name;
}

PodNeeds decode_needs(const Json& object, const Pod& pod) {
  const StringMap& labels = pod.meta.labels;
  const std::string& type = value_of(labels, kNodeTypeLabel);
  PodNeeds needs{
      // Only a pod from a file has no UID.
      .uid = pod.meta.uid.empty() ? pod.meta.key() : pod.meta.uid,
      .namespace_name = pod.meta.namespace_name,
      .name = pod.meta.name,
      .node_name = pod.node_name,
      .scheduler_name = pod.scheduler_name,
      .deleting = pod.meta.deleting,
      .gated = !pod.gates.empty(),
      .request = amounts_of(decode_pod_requests(object)),
      .eligibility = {.constraint = pod.constraint, .tolerations = pod.tolerations},
      .scheduling = decode_scheduling(object),
      .is_head = type == "head",
      .group_name = value_of(labels, "ray.io/group"),
      .replica =
          value_of(labels, labels.contains(kReplicaNameLabel) ? kReplicaNameLabel : kReplicaIndexLabel),
  };
  needs.request.pods = 1;
  if (pod.meta.controller.kind == "RayCluster" && (needs.is_head || type == "worker")) {
    needs.cluster_uid = pod.meta.controller.uid;
  }
  if (value_of(pod.meta.annotations, "rayberth.io/inject") == "false") return needs;
  if (const auto directives = parse_directives(pod.meta.annotations)) {
    needs.eligibility.rules = directives->node;
    // A gang waits for its head, so a head is never part of one.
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
