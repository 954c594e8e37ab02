#pragma once

#include "placement/workload/framework.h"

// The adapter for Kubernetes' own Jobs. One is a workload of one set, and its own parent job.
namespace rayberth {

void adopt_job_pod(const Pod& pod, const Directives* rules, PodNeeds& needs);
Workload decode_job(const Json& object, const PlacementSettings& settings);
bool is_job_of_no_use(const Json& object);
ParentJob decode_job_as_parent(const Json& object, const PlacementSettings& settings);
bool has_job_finished(const Json& object);

inline constexpr Framework kBatchJob{.adopt = adopt_job_pod,
                                     .workload_kind = "Job",
                                     .decode_workload = decode_job,
                                     .is_of_no_use = is_job_of_no_use,
                                     .parent_kind = "Job",
                                     .decode_parent = decode_job_as_parent};

}  // namespace rayberth
