#include "placement/workload/framework.h"

#include "placement/workload/batch_job.h"
#include "placement/workload/leader_worker_set.h"
#include "placement/workload/named_gang.h"
#include "placement/workload/owned_pods.h"
#include "placement/workload/ray.h"

namespace rayberth {

std::span<const Framework> frameworks() {
  static constexpr std::array kFrameworks = {kRay, kNamedGang, kLeaderWorkerSet, kBatchJob, kOwnedPods};
  return kFrameworks;
}

const Framework& framework_of(const ObjectRef& parent_job) {
  return *std::ranges::find(frameworks(), parent_job.kind, &Framework::parent_kind);
}

PodNeeds decode_needs(const Json& object, const Pod& pod) {
  auto [needs, rules] = decode_lone_pod(object, pod);
  for (const Framework& framework : frameworks()) {
    if (needs.workload_id.empty()) framework.adopt(pod, rules ? &*rules : nullptr, needs);
  }
  return std::move(needs);
}

}  // namespace rayberth
