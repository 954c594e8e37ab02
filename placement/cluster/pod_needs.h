#pragma once

#include "kube/api/pod.h"
#include "kube/api/scheduling.h"
#include "labels/annotations.h"
#include "labels/node_facts.h"
#include "placement/cluster/amounts.h"

namespace rayberth {

// Which nodes a pod may use, however full they are.
struct Eligibility {
  NodeRules rules;
  NodeConstraint constraint;
  std::vector<Toleration> tolerations;

  bool operator==(const Eligibility&) const = default;
};

// All that the engine knows of a pod.
struct PodNeeds {
  std::string uid;
  std::string namespace_name;
  std::string name;
  std::string node_name;
  std::string scheduler_name;
  bool deleting = false;
  bool gated = false;

  Amounts request;
  Eligibility eligibility;
  Scheduling scheduling;
  std::string bad_rule;  // What is wrong with its annotations.

  bool is_head = false;
  GroupRules group;
  std::string cluster_uid;  // Of the RayCluster that owns it.
  std::string group_name;
  std::string replica;  // Shared by the pods of one multi-host replica.

  // The same for the workers of one group, or the heads of one RayCluster. Empty for other pods.
  std::string group_key() const;
};

// `pod` is `object`, decoded. Throws BadValue.
PodNeeds decode_needs(const Json& object, const Pod& pod);
PodNeeds decode_pod_needs(const Json& object);

}  // namespace rayberth
