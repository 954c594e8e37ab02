#include "placement/workload/leader_worker_set.h"

#include <ranges>

#include "labels/other_schedulers.h"
#include "placement/workload/workloads.h"

namespace rayberth {
namespace {

constexpr const char* kLeader = "leader";
constexpr const char* kWorker = "worker";
// Where the LeaderWorkerSet cannot be read, workers that have not come by then are taken to wait for their
// leader.
constexpr std::chrono::seconds kTimeForWorkers(15);

std::string key(std::string_view name) {
  return fmt::format("leaderworkerset.sigs.k8s.io/{}", name);
}

Workload gather_replica(const Members& members, const Workloads& objects) {
  Workload group = outline_of(members, "Group");
  const Enrolled& first = *members.begin();
  const Workload* whole = objects.source_of(*first.member);
  if (whole != nullptr) {
    group.submitted = whole->submitted;
    group.by_kueue = whole->by_kueue;
  }
  const int64_t workers = first.member->size - 1;
  for (const Enrolled& pod : members | std::views::take(kLargestGang)) {
    if (!pod.deleting && !group.sets.contains(pod.member->set_name))
      add_pods(group, *pod.member, pod.member->set_name == kLeader ? 1 : workers);
  }
  if (workers > 0 && group.sets.contains(kLeader) && !group.sets.contains(kWorker)) {
    PodSet& later = group.sets[kWorker] = whole == nullptr ? group.sets[kLeader] : *whole->set(kWorker);
    later.size = {workers, workers, workers};
    later.comes_later = true;
  }
  group.staged_from = whole == nullptr ? first.created + kTimeForWorkers : whole->staged_from;
  // The loss of any pod restarts the group, so it goes whole even if none of it is placed as a gang.
  const bool is_ganged =
      std::ranges::any_of(group.sets, [](const auto& set) { return set.second.shape.has_value(); });
  for (auto& [name, set] : group.sets) set.opted_out = is_ganged && !set.shape;
  unite(group);
  return group;
}

}  // namespace

void adopt_group_pod(const Pod& pod, const Directives* /*rules*/, PodNeeds& needs) {
  const StringMap& labels = pod.meta.labels;
  const std::string& name = value_of(labels, kLeaderWorkerSetLabel);
  const int64_t size = parse_integer(value_of(pod.meta.annotations, kGroupSizeKey)).value_or(0);
  if (name.empty() || size < 1) return;
  const bool leads = value_of(labels, key("worker-index")) == "0";
  // A group has its leader's name.
  std::string group = leads ? pod.meta.name : value_of(pod.meta.annotations, key("leader-name"));
  if (labels.contains(key("group-index"))) group = name + '-' + value_of(labels, key("group-index"));
  // In a rolling update, a group's old workers can outlast the creation of its new leader.
  const std::string id = fmt::format("group/{}/{}", group, value_of(labels, key("template-revision-hash")));
  needs.opted_out |= !needs.group.gang;
  enrol(needs, id,
        {.gather = gather_replica,
         .name = group,
         .job = "leaderworkerset/" + name,
         .source = "leaderworkerset/" + name,
         .set_name = leads ? kLeader : kWorker,
         .size = std::min<int64_t>(size, INT32_MAX),
         .is_service = true});
}

Workload decode_leader_worker_set(const Json& object, const PlacementSettings& /*settings*/) {
  const ObjectMeta meta = decode_meta(object);
  Workload whole;
  static_cast<ObjectRef&>(whole) = whole.submitted = {"leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet",
                                                      meta.namespace_name, meta.name, meta.uid};
  whole.job = "leaderworkerset/" + meta.name;
  whole.by_kueue = is_managed_by_kueue(meta);
  // Its controller creates the workers once the leader is ready, or for an exclusive topology once it is
  // bound.
  if (object["spec"]["startupPolicy"].str() == "LeaderReady" ||
      meta.annotations.contains(key("exclusive-topology")))
    whole.staged_from = {};
  PodSet& workers = whole.sets[kWorker];
  const Json& source = object["spec"]["leaderWorkerTemplate"]["workerTemplate"];
  auto pod = decode(source, [](const Json& own) { return decode_lone_pod(own, decode_pod(own)).first; });
  if (pod && pod->group.gang) {
    join(*pod, "", kWorker);
    workers.shape = static_cast<const PodShape&>(*pod);
    workers.claims = decode_claim_refs(source, meta.namespace_name);
  }
  return whole;
}

}  // namespace rayberth
