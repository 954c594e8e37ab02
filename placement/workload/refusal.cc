#include "placement/workload/refusal.h"

#include <array>
#include <map>

namespace rayberth {
namespace {

struct Wording {
  std::string_view name;
  std::string_view text;
};

// In the order of the enumeration.
constexpr auto kWordings = std::to_array<Wording>({
    {"none", "fits"},
    {"cordoned", "node is cordoned"},
    {"taint", "node has a taint that the pod does not tolerate"},
    {"node_affinity", "node does not match the pod's selector or affinity"},
    {"leaving", "node is going away"},
    {"not_ready", "node is not ready"},
    {"unhealthy", "node shows a sign of a fault"},
    {"quarantined", "node is quarantined, since its kubelet has rejected a pod"},
    {"maintenance", "node goes down for maintenance before the job would have ended"},
    {"market_type", "node does not match rayberth.io/market-type"},
    {"zone", "node does not match rayberth.io/zone"},
    {"region", "node does not match rayberth.io/region"},
    {"gpu_model", "node does not match rayberth.io/gpu-model"},
    {"gpu_memory", "node does not match rayberth.io/gpu-memory"},
    {"no_room", "node has too little free"},
    {"reserved", "node's room is promised to other pods"},
    {"kept_for_gang", "node's room is reserved for a job that is waiting"},
    {"unknown_node", "node is not in the cache yet"},
    {"bad_rule", "the pod has a bad rule"},
    {"not_pending", "the pod is bound or deleted already"},
    {"nominated_only", "another node is planned for this member of a gang"},
    {"better_node", "a better node was not in the sample, and the pod will try it next"},
    {"needed_by_gang", "the only room for the head is room that its own workers need"},
    {"binding_unsure", "an earlier Binding of the pod may still take effect"},
    {"not_a_worker",
     "a gang rule needs a worker that a RayCluster owns, a pod of a Job or LeaderWorkerSet, or "
     "rayberth.io/gang-name"},
    {"unplannable", "a gang cannot be planned with this rule"},
    {"no_raycluster", "the Job or the RayCluster that owns the pod, or its worker group, was not found"},
    {"gang_too_large", "the gang is larger than groups.maxSize allows"},
    {"members_missing", "waiting for the rest of the gang to be created"},
    {"head_not_bound", "waiting for the RayCluster's head to be bound"},
    {"first_gang_not_bound", "waiting for the group's first gang to be bound"},
    {"job_ended", "its job has ended, and others wait for these nodes"},
    {"never_started", "it has given back room that it did not start in, and others wait for these nodes"},
    {"max_gpus", "it would take its tenant beyond maxGpus, or keep an earlier job of that tenant waiting"},
    {"cool_down", "the group is cooling down after a hold that failed"},
    {"hold_limit", "waiting for another gang of this namespace to be bound"},
    {"not_planned_yet", "waiting for its turn to be planned"},
    {"ruled_out", "kube-scheduler rules out the nodes that have room for the gang"},
    {"no_topology_key", "no node has the topology label"},
    {"larger_than_any_domain", "the gang would not fit even on empty nodes"},
    {"no_domain_has_room", "there is no room for the whole gang"},
    {"domain_full", "the domain that the group is in is full"},
    {"behind_reservation", "the only room for the gang is reserved for a job that is ahead of it"},
});
static_assert(kWordings.size() == kRefusalCount);

}  // namespace

std::string_view name_of(Refusal refusal) {
  return kWordings[static_cast<size_t>(refusal)].name;
}
std::string_view text_of(Refusal refusal) {
  return kWordings[static_cast<size_t>(refusal)].text;
}

std::string_view remedy_for(Refusal refusal) {
  static const std::map<Refusal, std::string_view> fixed = {
      {Refusal::kBadRule, "Correct the annotation"},
      {Refusal::kNeededByGang, "Add a node for the head, or lower its requests"},
      {Refusal::kNotAWorker,
       "Remove the gang and topology annotations, or add rayberth.io/gang-name and rayberth.io/gang-size"},
      {Refusal::kUnplannable, "Remove that rule, or the gang and topology annotations"},
      {Refusal::kNoWorkload, "Check that the pod's owner still exists and has this worker group"},
      {Refusal::kGangTooLarge, "Split the group, or ask the administrator to raise groups.maxSize"},
      {Refusal::kMembersMissing,
       "See why the other pods have not been created: a quota, or a scheduling gate"},
      {Refusal::kFirstGangNotBound, "Explain a pod of the first gang"},
      {Refusal::kLeaderNotBound, "Explain the head pod"},
      {Refusal::kJobEnded, "Delete the job, or submit it again"},
      {Refusal::kNeverStarted, "Correct its image, or whatever else kept its pods from starting"},
      {Refusal::kMaxGpus, "Wait for the tenant's other jobs, ask for fewer GPUs, or have its maxGpus raised"},
      {Refusal::kNoTopologyKey, "Correct the key, or label the nodes"}};
  const auto found = fixed.find(refusal);
  return found == fixed.end() ? "Wait" : found->second;
}

std::string Reason::text() const {
  return std::string(text_of(refusal)) + (detail.empty() ? "" : ": ") + detail;
}

}  // namespace rayberth
