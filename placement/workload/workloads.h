#pragma once

#include <set>
#include <unordered_map>

#include "placement/workload/member.h"

namespace rayberth {

enum class Life : uint8_t {
  kLive,
  kUnsure,  // The watches have yet to show an owner, or it has been deleted.
  kEnded,   // Its controller may keep its pods all the same, and replace them.
};

// The job that a pod is a part of, be that only the pod itself. Valid until the next change.
class Job {
 public:
  // Each is null where the pod has none, or it is not known.
  const Workload* workload() const { return workload_; }
  const ParentJob* parent() const { return parent_; }

  // As its users name it, such as `rayjob/tune` or `deployment/web`. Empty for a pod that has no owner.
  const std::string& name() const { return workload_ == nullptr ? pod_->owner : workload_->job; }
  Life life(Time now) const;
  // When its controller fails it, if it has not started by then. Time::max() for never.
  Time last_chance() const;
  bool is_managed_by_kueue() const;
  // Whether it runs on, or runs again, when its leader is evicted.
  bool survives_its_leader() const;
  // Whether an eviction that would end it has it suspended and resumed instead.
  bool is_requeued(Time now) const;
  // Whether the loss of its workload fails a live job for good.
  bool fails_if_evicted(Time now) const;
  // When the wait of its first pods began, if that was in an earlier attempt. Time::max() if not.
  Time waiting_since() const;

 private:
  friend class Workloads;

  const PodTraits* pod_ = nullptr;  // Set where `workload_` may not be.
  const Workload* workload_ = nullptr;
  const ParentJob* parent_ = nullptr;
  bool is_borrowed_ = false;  // By a parent job that has not ended.
  bool lacks_an_owner_ = false;
};

// Every workload and parent job as last seen, by scoped_uid().
class Workloads {
 public:
  // Each says whether anything has changed.
  bool put(const std::string& id, Workload workload);
  bool put(const std::string& id, ParentJob job);
  void erase_workload(const std::string& id);
  void erase_parent_job(const std::string& id);
  // For a workload that is gathered from its pods, and ends with the last of them.
  bool put_member(const PodNeeds& pod);
  bool erase_member(const std::string& id, const std::string& uid);
  bool gather(const std::string& id);
  // The IDs of those that learn from this object. Gather them again once it has changed or gone.
  const std::set<std::string>& gathered_from(const Workload& source) const;
  // Null if it is not known.
  const Workload* source_of(const Member& member) const;
  // To take off the pod before it is evicted, so that its job spends no retry. Empty for none.
  std::string_view failure_finalizer_of(const PodTraits& pod) const;
  // From then on, an owner that is not here does not exist. A dump may simply leave them out.
  void note_all_workloads_seen() { has_all_workloads_ = true; }
  void note_all_parent_jobs_seen() { has_all_parents_ = true; }

  const std::unordered_map<std::string, Workload>& all() const { return workloads_; }
  const std::unordered_map<std::string, ParentJob>& parent_jobs() const { return parents_; }
  const Workload* find(const std::string& id) const;
  // The workloads that the parent job owns or borrows.
  std::set<std::string> under(const std::string& parent_id) const;
  Job job_of(const PodTraits& pod) const;
  // The ID of the pod's workload, or of the one that it helps. Empty for neither.
  const std::string& id_for(const PodTraits& pod) const;
  // The same as job_of() for a pod of that workload, which must be known.
  Job job_of(const Workload& workload) const;

 private:
  using Index = std::unordered_map<std::string, std::set<std::string>>;

  struct Gathering {
    Members members;
    std::unordered_map<std::string, Members::iterator> by_uid;
    std::map<std::string, int64_t> sources;  // By scoped name, these count members.
  };

  void unindex_workload(const std::string& id);
  void strike_off(const std::string& id, Gathering& gathering, const std::string& uid);
  const std::string* id_of_object(const std::string& namespace_name, const std::string& job) const;

  std::unordered_map<std::string, Workload> workloads_;
  std::unordered_map<std::string, ParentJob> parents_;
  Index children_;  // By Workload::parent_id.
  Index named_;     // These three are by scoped name.
  Index helped_;
  Index borrowers_;
  std::unordered_map<std::string, Gathering> gatherings_;
  Index objects_;  // These two are by scoped `kind/name`.
  Index learners_;

  bool has_all_workloads_ = false;
  bool has_all_parents_ = false;
};

}  // namespace rayberth
