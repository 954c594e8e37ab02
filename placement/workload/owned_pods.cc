#include "placement/workload/owned_pods.h"

#include "placement/workload/member.h"

namespace rayberth {
namespace {

Workload gather_owned_pods(const Members& members, const Workloads& /*objects*/) {
  Workload workload = outline_of(members, "Pods");
  workload.sets[""] = {.size = {1, 1, 1}, .rolls = true};
  return workload;
}

}  // namespace

void adopt_owned_pod(const Pod& pod, const Directives* rules, PodNeeds& needs) {
  const Owner& owner = pod.meta.controller;
  if (owner.kind.empty() || owner.kind == "Job" || owner.kind == "RayCluster" || needs.lifetime.is_fixture ||
      needs.group.gang || !is_of_interest(needs, rules))
    return;
  enrol(needs, needs.owner,
        {.gather = gather_owned_pods,
         .name = owner.name,
         .job = needs.owner,
         .submitted = {owner.api_version, owner.kind, "", owner.name, owner.uid}});
}

}  // namespace rayberth
