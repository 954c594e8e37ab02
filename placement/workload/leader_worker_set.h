#pragma once

#include "placement/workload/framework.h"

// The adapter for LeaderWorkerSets. Each group is a workload, gathered from its pods. The object itself is a
// workload with no pod, from which the groups learn what their pods do not say.
namespace rayberth {

inline constexpr std::string_view kLeaderWorkerSetLabel = "leaderworkerset.sigs.k8s.io/name";
inline constexpr std::string_view kGroupSizeKey = "leaderworkerset.sigs.k8s.io/size";

void adopt_group_pod(const Pod& pod, const Directives* rules, PodNeeds& needs);
Workload decode_leader_worker_set(const Json& object, const PlacementSettings& settings);

inline constexpr Framework kLeaderWorkerSet{.adopt = adopt_group_pod,
                                            .workload_kind = "LeaderWorkerSet",
                                            .decode_workload = decode_leader_worker_set};

}  // namespace rayberth
