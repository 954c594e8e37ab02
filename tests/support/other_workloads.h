#pragma once

#include "tests/support/gpu_objects.h"

// Workloads that are not Ray's. `rules` are as for gpu_pod().
namespace rayberth {

// With no rule and no GPU, nothing about it is of concern to rayberth.
Json plain_pod(const std::string& name, int gpus, const std::string& rules = "",
               std::string_view extra = "{}");
// An indexed Job of so many pods, with no retry.
Json batch_job(const std::string& name, int pods, int gpus, const std::string& rules,
               std::string_view extra = "{}");
// The owner's pod, from this template.
Json pod_of(const Json& owner, Json pod_template, const std::string& name);

// The example of that kind in docs/other-workloads.md, with `rack` as the label of racks.
Json documented(const std::string& kind);
// The Jobs that JobSet's controller makes. Their owner has its name as its UID.
std::vector<Json> jobs_of(const Json& job_set);
// A pod of a LeaderWorkerSet's group, as its controller and webhook leave it. The leader has the index 0.
Json group_pod(const Json& set, int group, int index);

}  // namespace rayberth
