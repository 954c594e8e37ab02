#pragma once

#include "kube/api/devices.h"
#include "kube/api/pod.h"
#include "kube/api/pod_affinity.h"
#include "kube/api/scheduling.h"
#include "labels/annotations.h"
#include "labels/node_facts.h"
#include "placement/workload/device_amounts.h"

namespace rayberth {

// Which nodes a pod may use, however full they are.
struct Eligibility {
  NodeRules rules;
  NodeConstraint constraint;
  std::vector<Toleration> tolerations;
  SharedUse gpus;  // The devices that it asks for, where a rule is about their model or memory.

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

// What a pod, or its workload, says of how long it runs. The times are seconds, and 0 where none is given.
struct Lifetime {
  enum class Drain : uint8_t { kNo, kByDefault, kYes };

  uint32_t max_runtime = 0;
  uint32_t deadline = 0;
  bool is_service = false;    // Its owner keeps it running.
  bool is_fixture = false;    // It belongs to its node, as a DaemonSet's pods do.
  Drain drain = Drain::kNo;   // Whether it is drained before it stops.
  bool is_protected = false;  // We have told node autoscalers to leave it alone.

  bool operator==(const Lifetime&) const = default;
};

// No worker group has this name, since that is a label value.
inline constexpr std::string_view kLeaderSet = "(head)";
// The same for the pods of one set.
inline std::string set_key(const std::string& workload_id, std::string_view set_name) {
  return (workload_id + '/').append(set_name);
}

struct Member;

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
  Lifetime lifetime;
  bool deleting = false;
  bool has_our_gate = false;
  Strings other_gates;
  std::string reserved;  // These two are our own annotations: kReservedStatus and kEvictionStatus.
  std::string eviction;
  std::string bad_rule;  // What is wrong with its annotations.
  bool opted_out = false;

  std::shared_ptr<const PodAffinity> affinity;  // Null if it has none.
  uint32_t name_key = 0;           // Of its owner's name, or else its own. Jobs that share it are alike.
  uint32_t images = 0;             // A hash of its containers' images.
  uint32_t grace = 0;              // How many seconds it may take to stop.
  bool tolerates_closure = false;  // Our own toleration is not among those of its shape.
  bool by_kueue = false;
  std::string owner;  // As its users name it, such as `deployment/web`. Empty for a pod that has none.

  std::string workload_id;               // As scoped_uid() has it.
  std::shared_ptr<const Member> member;  // Null unless its workload is known only through its pods.
  bool is_leader = false;
  bool marked = false;  // The webhook found that its workload starts whole.
  std::string group_name;
  std::string replica;  // Shared by the pods of one multi-host replica.

  PodRef ref() const { return {namespace_name, name, uid}; }
  std::string_view set_name() const { return is_leader ? kLeaderSet : group_name; }
  // Empty for a pod of no workload.
  std::string group_key() const { return workload_id.empty() ? "" : set_key(workload_id, set_name()); }
};

// What the pods of one set have alike, and so share.
struct PodTraits {
  std::string namespace_name;
  std::string labels;
  std::string workload_id;
  std::string group_key;
  std::string replica;
  Amounts request;
  std::string owner;  // These four are as in PodNeeds.
  std::shared_ptr<const PodAffinity> affinity;
  uint32_t grace = 0;
  bool by_kueue = false;
  // Its owner would replace it through another scheduler, with a pod that no closed node keeps out.
  bool comes_back = false;
  uint32_t images = 0;

  // This takes a pod of a workload.
  std::string_view set_name() const { return std::string_view(group_key).substr(workload_id.size() + 1); }
  bool is_leader() const { return !workload_id.empty() && set_name() == kLeaderSet; }
  bool is_worker() const { return !workload_id.empty() && !is_leader(); }
  // Whether it could be of a Workload::helper.
  bool may_help() const { return workload_id.empty() && owner.starts_with("job/"); }
  bool operator<(const PodTraits& other) const;
};

// The pod as if no framework knew it, and its annotations unless it has opted out or they are bad. `pod` is
// `object`, decoded. Throws BadValue.
std::pair<PodNeeds, std::optional<Directives>> decode_lone_pod(const Json& object, const Pod& pod);

}  // namespace rayberth
