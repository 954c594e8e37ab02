#include "placement/workload/member.h"

namespace rayberth {

bool is_of_interest(const PodNeeds& pod, const Directives* rules) {
  const auto is_device = [](const Amounts::Other& other) {
    return other.amount > 0 && other.name.contains('/');
  };
  return (rules != nullptr && (rules->has_rules() || rules->pack)) || !pod.claims.empty() ||
         std::ranges::any_of(pod.request.others, is_device) ||
         !(pod.scheduler_name.empty() || pod.scheduler_name == "default-scheduler");
}

void join(PodNeeds& pod, std::string workload_id, std::string set_name) {
  pod.workload_id = std::move(workload_id);
  pod.group_name = std::move(set_name);
  pod.is_leader = false;
  pod.replica.clear();
  GroupRules& rules = pod.group;
  rules.size = 0;
  if (rules.required_topology.empty()) rules.required_topology = rules.replica_topology;
  rules.replica_topology.clear();
}

void enrol(PodNeeds& pod, const std::string& key, Member member) {
  join(pod, scoped_uid(pod.namespace_name, key), member.set_name);
  member.submitted.namespace_name = pod.namespace_name;
  member.is_service |= pod.lifetime.is_service;
  if (pod.group.gang) {
    member.shape = static_cast<const PodShape&>(pod);
    member.claims = pod.claims;
  }
  pod.member = std::make_shared<const Member>(std::move(member));
}

Workload outline_of(const Members& members, std::string kind) {
  const Member& first = *members.begin()->member;
  Workload workload;
  workload.kind = std::move(kind);
  workload.namespace_name = first.submitted.namespace_name;
  workload.name = first.name;
  workload.job = first.job;
  workload.submitted = first.submitted;
  workload.lifetime.is_service = first.is_service;
  return workload;
}

void add_pods(Workload& workload, const Member& member, int64_t count) {
  PodSet& set = workload.sets[member.set_name];
  set.size.min_replicas = set.size.max_replicas = set.size.replicas += count;
  if (set.shape || !member.shape.group.gang) return;
  set.shape = member.shape;
  set.claims = member.claims;
}

void unite(Workload& workload) {
  workload.rules.gang = true;
  for (const auto rule : {&GroupRules::required_topology, &GroupRules::preferred_topology}) {
    std::set<std::string_view> keys;
    for (const auto& [name, set] : workload.sets) {
      if (!set.shape || (set.shape->group.*rule).empty()) continue;
      if (!keys.insert(set.shape->group.*rule).second) workload.rules.*rule = set.shape->group.*rule;
    }
  }
}

}  // namespace rayberth
