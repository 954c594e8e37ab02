#include "labels/other_schedulers.h"

namespace rayberth {
namespace {

// The coscheduling plugin, Volcano, KAI, YuniKorn and Koordinator mark a gang's pods with these. Some of them
// run as the default scheduler.
constexpr auto kGangKeys = std::to_array<std::string_view>(
    {"scheduling.x-k8s.io/pod-group", "pod-group.scheduling.sigs.k8s.io",
     "pod-group.scheduling.sigs.k8s.io/name", "scheduling.k8s.io/group-name",
     "scheduling.volcano.sh/group-name", "pod-group-name", "yunikorn.apache.org/task-group-name",
     "gang.scheduling.koordinator.sh/name"});

}  // namespace

bool is_placed_by_kueue(const Pod& pod) {
  return has(pod.gates, "kueue.x-k8s.io/topology") ||
         std::ranges::any_of(pod.meta.annotations, [](const auto& annotation) {
           return annotation.first.starts_with("kueue.x-k8s.io/podset-") &&
                  annotation.first.ends_with("-topology");
         });
}

bool is_managed_by_kueue(const ObjectMeta& meta) {
  static constexpr auto kKeys = std::to_array<std::string_view>(
      {"kueue.x-k8s.io/queue-name", "kueue.x-k8s.io/managed", "kueue.x-k8s.io/podset",
       "kueue.x-k8s.io/local-queue-name", "kueue.x-k8s.io/cluster-queue-name", "kueue.x-k8s.io/workload"});
  return std::ranges::any_of(kKeys, [&](std::string_view key) {
    return meta.labels.contains(key) || meta.annotations.contains(key);
  });
}

std::string_view gang_key_of(const Pod& pod) {
  for (const std::string_view key : kGangKeys) {
    if (!value_of(pod.meta.labels, key).empty() || !value_of(pod.meta.annotations, key).empty()) return key;
  }
  return {};
}

// Kubernetes' own field for this was `workloadRef` at first.
bool is_in_another_gang(const Pod& pod, const Json& spec) {
  return !spec["schedulingGroup"].is_null() || !spec["workloadRef"].is_null() || !gang_key_of(pod).empty();
}

}  // namespace rayberth
