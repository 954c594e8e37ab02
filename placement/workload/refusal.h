#pragma once

#include <cstdint>
#include <string>

namespace rayberth {

// Why a pod is not placed. A refusal is an answer, not an error.
enum class Refusal : uint8_t {
  kNone,
  // Of one node, by kube-scheduler's own rules.
  kCordoned,
  kTaint,
  kNodeAffinity,
  // Of one node, by ours.
  kLeaving,
  kNotReady,
  kUnhealthy,
  kQuarantined,
  kMaintenance,
  kMarketType,
  kZone,
  kRegion,
  kGpuModel,
  kGpuMemory,
  kNoRoom,
  kReserved,
  kKeptForGang,
  kUnknownNode,
  // Of the pod, wherever it would go.
  kBadRule,
  kNotPending,
  kNominatedOnly,
  kBetterNode,
  kNeededByGang,
  kBindingUnsure,
  // Of its gang, before any planning.
  kNotAWorker,
  kUnplannable,
  kNoWorkload,
  kGangTooLarge,
  kMembersMissing,
  kLeaderNotBound,
  kFirstGangNotBound,
  kJobEnded,
  kNeverStarted,
  kMaxGpus,
  kCoolDown,
  kHoldLimit,
  kNotPlannedYet,
  kRuledOut,
  // Of its gang, by the planner.
  kNoTopologyKey,
  kLargerThanAnyDomain,
  kNoDomainHasRoom,
  kDomainFull,
  kBehindReservation,
};

inline constexpr size_t kRefusalCount = static_cast<size_t>(Refusal::kBehindReservation) + 1;

// A word for metrics and reports.
std::string_view name_of(Refusal refusal);
// A fixed phrase. A message that changed from call to call would make kube-scheduler retry the pod in a loop.
std::string_view text_of(Refusal refusal);

// What `explain` advises a pod that no plan is made for.
std::string_view remedy_for(Refusal refusal);

// Parts of messages that are in Ray's words.
inline constexpr std::string_view kLeaderSetTitle = "headgroup";
inline constexpr std::string_view kOfTheWholeWorkload = " of the whole RayCluster";
inline constexpr std::string_view kUnnamedReplicas =
    "numOfHosts without KubeRay's replica labels (feature gate RayMultiHostIndexing)";
inline constexpr std::string_view kEvictedToDrain = "evicted so that Ray drains it in time";

constexpr bool is_about_nodes(Refusal refusal) {
  return refusal <= Refusal::kUnknownNode;
}
constexpr bool is_from_the_planner(Refusal refusal) {
  return refusal >= Refusal::kNoTopologyKey;
}

struct Reason {
  Refusal refusal = Refusal::kNone;
  std::string detail;  // Must not change while the refusal stands.

  std::string text() const;
  bool operator==(const Reason&) const = default;
};

}  // namespace rayberth
