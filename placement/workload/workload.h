#pragma once

#include "kube/api/ray_cluster.h"
#include "placement/workload/job_wait.h"
#include "placement/workload/pod.h"
#include "placement/workload/settings.h"

// What users submit, in terms that hold for every framework.
namespace rayberth {

// Like pods of one workload: a worker group, or the leader.
struct PodSet {
  GroupSize size;
  bool opted_out = false;
  // From its template, for as long as it has no pod. Kept only where a gang may have to be planned without
  // one.
  std::optional<PodShape> shape;
  std::vector<ClaimRef> claims;  // Which `shape` does not count.
  bool leads = false;            // The others are of no use without it.
  bool rolls = false;            // A pod that ends has done its task, so the next is no replacement.
  bool comes_later = false;      // It has no pod yet, and may get none until the other sets run.

  bool operator==(const PodSet&) const = default;
};

inline const PodSet kOneLeader{.size = {1, 1, 1, 1}, .leads = true};

// The `max-runtime` that the pods' templates have now, in seconds, by the set's name.
using TemplateLimits = std::map<std::string, uint32_t, std::less<>>;

// Of a workload or a parent job. In all but the first, its pods are of no more use to it.
enum class JobState : uint8_t {
  kLive,
  kRequeuing,   // We have suspended it, and its controller has yet to act.
  kRestarting,  // Its controller is giving up this attempt, and another will follow.
  kHeld,        // Kueue keeps it suspended.
  kSuspended,   // By its user.
  kFinished,    // Or being deleted.
};

// An object that owns pods, or else pods that belong together, which then have no UID.
struct Workload : ObjectRef {
  ObjectRef submitted;    // What its user made: itself, or its owner.
  std::string job;        // The same as users name it, such as `rayjob/tune`.
  std::string cluster;    // Its name, if users know it as a cluster.
  std::string helper;     // Another object whose pods are a part of that job, such as `job/tune`.
  std::string parent_id;  // Of its ParentJob, if it has one.
  GroupRules rules;       // Over all its sets. With `gang`, it starts whole.
  std::string bad_rule;   // What is wrong with those annotations.
  std::string misplaced;  // An annotation on it that has no effect there.
  Lifetime lifetime;
  TemplateLimits template_limits;
  Time created;
  std::string waits;  // These two are our own kGroupWaitsStatus and kReservedStatus.
  std::string reserved;
  JobState state = JobState::kLive;
  bool by_kueue = false;
  bool outlives_leader = false;  // Its workers carry on under a new leader.
  bool gets_new_leader = true;
  bool autoscaling = false;
  bool spreads = false;            // Its replicas are kept apart, so that it outlasts the loss of a node.
  bool is_partly_done = false;     // Some of its pods have succeeded.
  Time staged_from = Time::max();  // From then on its gang does not wait for a set that comes later.
  std::chrono::seconds move_after{};
  std::map<std::string, PodSet, std::less<>> sets;  // The leader's is under kLeaderSet, and so comes first.

  // Null if it has none of that name.
  const PodSet* set(std::string_view set_name) const {
    const auto found = sets.find(set_name);
    return found == sets.end() ? nullptr : &found->second;
  }
  bool operator==(const Workload&) const = default;
};

// An object that makes a workload for each attempt, borrows one or is one itself, and has the last word on
// its limit and its end. Numbers are seconds, and 0 where none is given.
struct ParentJob : ObjectRef {
  // An edit of these two does not reach the workload.
  uint32_t max_runtime = 0;
  TemplateLimits template_limits;

  uint32_t deadline = 0;                  // Its controller enforces it...
  Time fails_at = Time::max();            // ...at this time.
  Time must_run_by = Time::max();         // Until it runs.
  std::optional<uint32_t> shuts_down_in;  // How long its pods stay once it has ended; nothing for ever.
  Time created;
  Time finished_at = Time::max();
  JobState state = JobState::kLive;
  bool by_kueue = false;
  bool retries_without_leader = false;  // It is run again if its leader is stopped.
  std::string borrowed;                 // The name of a workload that it runs on, scoped like a UID.

  bool requeues = false;  // We may suspend and resume it, in place of evicting its pods.
  // Its controller counts no failure of a pod that has lost this finalizer. Empty if we may not take it off.
  std::string_view failure_finalizer;
  // From our own annotations.
  bool is_marked = false;  // We have suspended it, and not yet resumed it.
  uint32_t overran = 0;    // It was requeued for outliving this limit.
  JobWait wait;
  std::string reserved;

  bool has_ended() const { return state != JobState::kLive; }
  bool operator==(const ParentJob&) const = default;
};

// What goes with the suspension of a parent job that is requeued.
struct Requeue {
  std::string workload_name;  // Of the attempt that is to end.
  JobWait wait;
  uint32_t overran = 0;
};

// The end of a requeue.
struct Resumption {
  enum class Outcome : uint8_t {
    kNothing,  // It is not, or no longer, ours to resume.
    kResumed,
    kWithdrawn,  // Its controller has not acted, so it runs on.
  };

  Outcome outcome = Outcome::kNothing;
  Json patch;  // Null if there is nothing to write.
};

// Of a name such as `raycluster/tune`. Empty for another kind.
inline std::string_view cluster_in(std::string_view job) {
  constexpr std::string_view kKind = "raycluster/";
  return job.starts_with(kKind) ? job.substr(kKind.size()) : "";
}

// The fewest replicas with which a set that has these rules of its own is still a gang.
inline int64_t minimum_replicas(const GroupRules& rules, const GroupSize& size, bool autoscaling,
                                bool starts_whole) {
  if (rules.size > 0) return rules.size;
  if (size.hosts > 1 && !rules.has_domain() && !starts_whole) return 0;
  return autoscaling ? size.min_replicas : size.replicas;
}

// The replicas in the first gang of a set that starts by itself.
inline int64_t quorum_of(const GroupRules& rules, const GroupSize& size, bool autoscaling) {
  return std::max<int64_t>(minimum_replicas(rules, size, autoscaling, false), 1);
}

}  // namespace rayberth
