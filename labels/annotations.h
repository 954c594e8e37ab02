#pragma once

#include <chrono>
#include <optional>

#include "document/json.h"

namespace rayberth {

inline constexpr std::string_view kUserPrefix = "rayberth.io/";
inline constexpr std::string_view kAutoscalerLabelsKey = "rayberth.io/autoscaler-labels";
inline constexpr std::string_view kGangKey = "rayberth.io/gang";
inline constexpr std::string_view kGangNameKey = "rayberth.io/gang-name";
inline constexpr std::string_view kGangSizeKey = "rayberth.io/gang-size";
inline constexpr std::string_view kIgnoreChecksKey = "rayberth.io/ignore-checks";
inline constexpr std::string_view kInjectKey = "rayberth.io/inject";
inline constexpr std::string_view kMaxRuntimeKey = "rayberth.io/max-runtime";
inline constexpr std::string_view kMoveAfterKey = "rayberth.io/move-after";
inline constexpr std::string_view kPreferredTopologyKey = "rayberth.io/preferred-topology";
inline constexpr std::string_view kReplicaTopologyKey = "rayberth.io/replica-topology";
inline constexpr std::string_view kRequeueKey = "rayberth.io/requeue";
inline constexpr std::string_view kRequiredTopologyKey = "rayberth.io/required-topology";
inline constexpr std::string_view kSpreadKey = "rayberth.io/spread";

// It holds whatever is wrong with the pod's other annotations.
inline bool has_opted_out(const StringMap& annotations) {
  return value_of(annotations, kInjectKey) == "false";
}

inline constexpr std::string_view kNoGangNameForRay =
    R"(annotation rayberth.io/gang-name is not for a RayCluster, which starts whole with rayberth.io/gang: "true")";

// What rayberth writes, besides the annotations in kLocationFields.
inline constexpr std::string_view kStatusPrefix = "status.rayberth.io/";
inline constexpr std::string_view kLabelsStatus = "status.rayberth.io/labels";
inline constexpr std::string_view kNodeStatus = "status.rayberth.io/node";
inline constexpr std::string_view kStartLabelsStatus = "status.rayberth.io/start-labels";
inline constexpr std::string_view kGroupLabelsStatus = "status.rayberth.io/group-labels";
inline constexpr std::string_view kReplaceStatus = "status.rayberth.io/needs-replacement";
inline constexpr std::string_view kWokenStatus = "status.rayberth.io/woken";
inline constexpr std::string_view kClusterRulesStatus = "status.rayberth.io/cluster-rules";
inline constexpr std::string_view kReservedStatus = "status.rayberth.io/reserved";
inline constexpr std::string_view kEvictionStatus = "status.rayberth.io/eviction";
inline constexpr std::string_view kProtectedStatus = "status.rayberth.io/protected";
inline constexpr std::string_view kRequeueStatus = "status.rayberth.io/requeue";
inline constexpr std::string_view kOverranStatus = "status.rayberth.io/overran";
inline constexpr std::string_view kWaitStatus = "status.rayberth.io/wait";
inline constexpr std::string_view kGroupWaitsStatus = "status.rayberth.io/group-waits";

// The scheduling gate behind which a gang's members wait.
inline constexpr std::string_view kGate = "rayberth.io/queue";

inline constexpr int64_t kLargestGang = 4096;
// Planning takes time in the product of this and the nodes.
inline constexpr size_t kMostGroupsInAGang = 64;
inline constexpr std::chrono::seconds kLongestDrain = std::chrono::hours(24);

// Which nodes a pod may run on. An empty list allows any.
struct NodeRules {
  Strings market_types;
  Strings zones;
  Strings regions;
  Strings gpu_models;  // In upper case.
  int64_t gpu_memory_mib = 0;
  // Not from annotations: the part of a card that a pod with a memory rule asks for, such as a MIG slice.
  int64_t gpu_share_mib = 0;
  std::string gpu_share_resource;

  bool operator==(const NodeRules&) const = default;
};

// How a worker group, or a whole RayCluster, is kept together. The three keys are node labels.
struct GroupRules {
  std::string required_topology;
  std::string preferred_topology;
  std::string replica_topology;
  bool gang = false;  // Set by any of the others too.
  int64_t size = 0;   // The replicas in the first gang; 0 leaves that to the group's spec.

  // Whether a rule covers all the replicas together.
  bool has_domain() const { return !required_topology.empty() || !preferred_topology.empty(); }
  bool operator==(const GroupRules&) const = default;
};

// A pod's `rayberth.io/` annotations.
struct Directives {
  bool inject = true;
  Strings copy_pod_labels;
  Strings copy_node_labels;
  NodeRules node;
  GroupRules group;
  std::string gang_name;  // Pods of one namespace that share it are a gang of `group.size`.
  std::optional<bool> pack;
  std::chrono::seconds max_runtime{};         // 0 where none is declared.
  std::optional<std::chrono::seconds> drain;  // 0 turns the configured default off.
  std::string spread_key;                     // A node label.
  std::chrono::seconds move_after{};          // 0 for never.

  bool has_rules() const {
    return node != NodeRules() || group.gang || max_runtime.count() > 0 || !spread_key.empty();
  }
};

// Such as `90m`, `12h` or `1d12h`, from a second to a year.
Result<std::chrono::seconds> parse_runtime(const std::string& text);

// The error names the mistyped key or value, and the nearest valid one.
Result<Directives> parse_directives(const StringMap& annotations);
// The same for a file: throws BadValue at the annotation that is wrong.
Directives decode_directives(const Json& annotations);

// Whether the key is ours, be it mistyped, and asks for more than Ray's labels or a drain. The chart's
// registration has the same rule.
bool is_placement_key(const std::string& key);

// One annotation of a RayCluster itself.
Result<> check_cluster_annotation(const std::string& key, const std::string& value);

// The rules of a whole cluster, from the annotations of a RayCluster, RayJob or RayService itself.
Result<GroupRules> parse_cluster_rules(const StringMap& annotations, bool gang_by_default);
// The same as the value of kClusterRulesStatus, and back from a pod's annotations.
std::string format_cluster_rules(const GroupRules& rules);
GroupRules marked_cluster_rules(const StringMap& annotations);

// In a glob, `*` is any run of characters, slashes included, and `?` is any one.
bool is_glob(std::string_view text);
bool matches_any(const Strings& globs, const std::string& key);

// `k=v,k=v`, as in `ray start --labels`.
std::string format_pairs(const StringMap& pairs);
StringMap parse_pairs(std::string_view text);

}  // namespace rayberth
