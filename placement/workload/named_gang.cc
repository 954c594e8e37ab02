#include "placement/workload/named_gang.h"

#include <ranges>

#include "placement/workload/name_key.h"
#include "placement/workload/workloads.h"

namespace rayberth {
namespace {

// The planner takes a set's pods to be alike, so pods that have no role are told apart by what they ask for.
std::string role_of(const Pod& pod, const PodNeeds& needs) {
  for (const char* key : {"jobset.sigs.k8s.io/replicatedjob-name", "training.kubeflow.org/replica-type",
                          "training.kubeflow.org/job-role"}) {
    if (const std::string& role = value_of(pod.meta.labels, key); !role.empty() && is_label_value(role))
      return role;
  }
  const GroupRules& rules = needs.group;
  std::string asked = fmt::format("{} {} {} {} {}", needs.request.cpu, needs.request.memory,
                                  needs.claims.size(), rules.required_topology, rules.preferred_topology);
  for (const auto& [name, amount] : needs.request.others) asked += fmt::format(" {}={}", name, amount);
  return fmt::format("pods-{:04x}", key_of_name(asked) % 0x10000);
}

// The last wave of a Job can be smaller than the gang that it began with.
int64_t size_of(const Members& members, const Workloads& objects) {
  const int64_t size = members.begin()->member->size;
  std::set<const Workload*> jobs;
  for (const Enrolled& pod : members | std::views::take(size)) {
    if (!pod.deleting) jobs.insert(objects.source_of(*pod.member));
  }
  if (jobs.contains(nullptr) || std::ranges::none_of(jobs, &Workload::is_partly_done)) return size;
  int64_t wave = 0;
  for (const Workload* job : jobs) wave += job->sets.begin()->second.size.replicas;
  return std::clamp<int64_t>(wave, 1, size);
}

Workload gather_named_gang(const Members& members, const Workloads& objects) {
  Workload gang = outline_of(members, "Gang");
  const Member& first = *members.begin()->member;
  if (first.size == 0) gang.bad_rule = kNoGangSize;
  int64_t missing = size_of(members, objects);
  for (const Enrolled& pod : members | std::views::take(kLargestGang)) {
    if (pod.deleting) break;
    const Member& member = *pod.member;
    if (member.job != first.job) gang.job = "gang/" + gang.name;
    if (member.size != first.size && missing > 0)
      gang.bad_rule = fmt::format("the pods of gang {} differ in rayberth.io/gang-size", gang.name);
    add_pods(gang, member, missing > 0 ? 1 : 0);
    missing -= missing > 0 ? 1 : 0;
  }
  // Nothing tells which set those are of.
  if (missing > 0) add_pods(gang, Member(), missing);
  unite(gang);
  return gang;
}

}  // namespace

void adopt_named_pod(const Pod& pod, const Directives* rules, PodNeeds& needs) {
  if (rules == nullptr || rules->gang_name.empty()) return;
  const Owner& owner = pod.meta.controller;
  const std::string key = "gang/" + rules->gang_name;
  Member member{.gather = gather_named_gang,
                .name = rules->gang_name,
                .job = needs.owner.empty() ? key : needs.owner,
                .submitted = {owner.api_version, owner.kind, "", owner.name, owner.uid},
                .source = owner.kind == "Job" ? needs.owner : "",
                .set_name = role_of(pod, needs),
                .size = rules->group.size};
  if (const std::string& name = value_of(pod.meta.labels, "jobset.sigs.k8s.io/jobset-name"); !name.empty()) {
    member.job = "jobset/" + name;
    member.submitted = {"jobset.x-k8s.io/v1alpha2", "JobSet", "", name,
                        value_of(pod.meta.labels, "jobset.sigs.k8s.io/jobset-uid")};
  }

  needs.name_key = key_of_name(without_suffix(member.name));
  enrol(needs, key, std::move(member));
}

}  // namespace rayberth
