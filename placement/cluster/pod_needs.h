#pragma once

#include "kube/api/devices.h"
#include "kube/api/pod.h"
#include "kube/api/pod_affinity.h"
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

// What a pod asks for. Pods that are equal in this can take each other's places.
struct PodShape {
  Amounts request;
  Eligibility eligibility;
  Scheduling scheduling;
  GroupRules group;

  bool operator==(const PodShape&) const = default;
};

// What a pod, or its RayCluster, says of how long it runs. The times are seconds, and 0 where none is given.
struct Tenure {
  enum class Drain : uint8_t { kNo, kByDefault, kYes };

  uint32_t max_runtime = 0;
  uint32_t deadline = 0;
  bool is_service = false;    // Its owner keeps it running.
  bool is_fixture = false;    // It belongs to its node, as a DaemonSet's pods do.
  Drain drain = Drain::kNo;   // Whether Ray drains it before it stops.
  bool is_protected = false;  // We have told node autoscalers to leave it alone.

  bool operator==(const Tenure&) const = default;
};

// All that the engine knows of a pod.
struct PodNeeds : PodShape {
  std::string uid;
  std::string namespace_name;
  std::string name;
  std::string node_name;
  std::string scheduler_name;
  std::string labels;  // As format_pairs() writes them.
  std::vector<ClaimRef> claims;
  std::string spread_key;
  std::optional<bool> pack;
  std::chrono::seconds move_after{};
  Progress progress;
  Tenure tenure;
  bool deleting = false;
  bool has_our_gate = false;
  bool has_other_gates = false;
  std::string bad_rule;  // What is wrong with its annotations.
  bool opted_out = false;

  std::shared_ptr<const PodAffinity> affinity;  // Null if it has none.
  uint32_t grace = 0;                           // How many seconds it may take to stop.
  bool tolerates_closure = false;               // Our own toleration is not among those of its shape.
  bool by_kueue = false;
  std::string owner;  // As its users name it, such as `deployment/web`. Empty for a pod that has none.

  std::string cluster_uid;  // Of the RayCluster that owns it, as scoped_uid() has it.
  bool is_head = false;
  bool marked = false;  // The webhook found that its RayCluster starts whole.
  std::string group_name;
  std::string replica;  // Shared by the pods of one multi-host replica.

  PodRef ref() const { return {namespace_name, name, uid}; }
  // The same for the workers of one group, or the heads of one RayCluster. Empty for other pods.
  std::string group_key() const;
};

// No worker group has this name, since that is a label value.
inline constexpr std::string_view kHeadGroup = "(head)";

std::string head_key(const std::string& cluster_uid);
std::string worker_key(const std::string& cluster_uid, const std::string& group_name);

// `pod` is `object`, decoded. Throws BadValue.
PodNeeds decode_needs(const Json& object, const Pod& pod);
PodNeeds decode_pod_needs(const Json& object);

}  // namespace rayberth
