#pragma once

#include "placement/plan/timeline.h"
#include "placement/policy/losses.h"
#include "placement/report/queue.h"

// How reports name a job and its end.
namespace rayberth {

// The same for all the pods of one workload, and from one report to the next.
inline const std::string& id_of(const PodEntry& pod, const Cluster& cluster) {
  const std::string& id = cluster.workloads().id_for(*pod.second.traits);
  return id.empty() ? pod.first : id;
}

inline JobName name_of(const PodEntry& pod, const Cluster& cluster) {
  const PodTraits& traits = *pod.second.traits;
  // A stand-in has its kind in its name.
  if (cluster.workloads().id_for(traits).empty())
    return {traits.namespace_name, "", (is_stand_in(pod.first) ? "" : "pod/") + pod.second.name};
  const Job job = job_helped_by(traits, cluster);
  return {traits.namespace_name,
          job.workload() != nullptr ? job.workload()->cluster : std::string(cluster_in(job.name())),
          job.name()};
}

inline Ending ending_of(const End& end) {
  constexpr std::array kWords = {"eviction", "limit", "overrun", "no_limit", "no_limit", "never"};
  const auto time = end.by == End::By::kLimit || end.by == End::By::kOverrun ? end.time() : std::nullopt;
  return {kWords.at(static_cast<size_t>(end.by)),
          time ? std::optional(*time - std::chrono::seconds(end.lingers)) : time};
}

}  // namespace rayberth
