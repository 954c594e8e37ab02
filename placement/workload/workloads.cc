#include "placement/workload/workloads.h"

#include "placement/workload/index.h"

namespace rayberth {
namespace {

std::string scoped_name_of(const ObjectRef& object) {
  return scoped_uid(object.namespace_name, lower(object.kind) + '/' + object.name);
}

}  // namespace

Life Job::life(Time now) const {
  if (workload_ != nullptr && workload_->state != JobState::kLive) return Life::kEnded;
  if (is_borrowed_) return Life::kLive;
  if (parent_ == nullptr) return lacks_an_owner_ ? Life::kUnsure : Life::kLive;
  return parent_->has_ended() || now >= last_chance() ? Life::kEnded : Life::kLive;
}

Time Job::last_chance() const {
  return parent_ == nullptr || parent_->has_ended() ? Time::max()
                                                    : std::min(parent_->fails_at, parent_->must_run_by);
}

bool Job::is_managed_by_kueue() const {
  return (pod_ != nullptr && pod_->by_kueue) || (workload_ != nullptr && workload_->by_kueue) ||
         (parent_ != nullptr && parent_->by_kueue);
}

bool Job::survives_its_leader() const {
  return workload_ != nullptr && workload_->gets_new_leader && !is_borrowed_ &&
         (workload_->parent_id.empty() || (parent_ != nullptr && parent_->retries_without_leader));
}

bool Job::is_requeued(Time now) const {
  return parent_ != nullptr && parent_->requeues && !is_managed_by_kueue() &&
         (parent_->state == JobState::kRequeuing || (!parent_->has_ended() && life(now) == Life::kLive));
}

bool Job::fails_if_evicted(Time now) const {
  return is_borrowed_ || (parent_ != nullptr && life(now) == Life::kLive && !is_requeued(now) &&
                          !parent_->retries_without_leader);
}

Time Job::waiting_since() const {
  return parent_ == nullptr ? Time::max() : parent_->wait.since_for(workload_->created);
}

void Workloads::unindex_workload(const std::string& id) {
  const Workload* old = find(id);
  if (old == nullptr) return;
  unindex(children_, old->parent_id, id);
  unindex(named_, scoped_uid(old->namespace_name, old->cluster), id);
  unindex(objects_, scoped_name_of(*old), id);
  unindex(helped_, scoped_uid(old->namespace_name, old->helper), id);
}

bool Workloads::put(const std::string& id, Workload workload) {
  unindex_workload(id);
  if (!workload.parent_id.empty()) children_[workload.parent_id].insert(id);
  if (!workload.cluster.empty()) named_[scoped_uid(workload.namespace_name, workload.cluster)].insert(id);
  if (!gatherings_.contains(id)) objects_[scoped_name_of(workload)].insert(id);
  if (!workload.helper.empty()) helped_[scoped_uid(workload.namespace_name, workload.helper)].insert(id);
  // Our own note is no news.
  if (Workload* old = find_in(workloads_, id)) old->waits = workload.waits;
  return assign(workloads_, id, std::move(workload));
}

void Workloads::erase_workload(const std::string& id) {
  unindex_workload(id);
  workloads_.erase(id);
}

bool Workloads::put(const std::string& id, ParentJob job) {
  if (const ParentJob* old = find_in(parents_, id)) unindex(borrowers_, old->borrowed, id);
  if (!job.borrowed.empty() && !job.has_ended()) borrowers_[job.borrowed].insert(id);

  return assign(parents_, id, std::move(job));
}

void Workloads::erase_parent_job(const std::string& id) {
  if (const auto old = parents_.extract(id)) unindex(borrowers_, old.mapped().borrowed, id);
}

void Workloads::strike_off(const std::string& id, Gathering& gathering, const std::string& uid) {
  const auto old = gathering.by_uid.extract(uid);
  if (!old) return;
  const Member& member = *old.mapped()->member;
  const std::string source = scoped_uid(member.submitted.namespace_name, member.source);
  add_to_count(gathering.sources, source, -1);
  if (!gathering.sources.contains(source)) unindex(learners_, source, id);
  gathering.members.erase(old.mapped());
}

bool Workloads::put_member(const PodNeeds& pod) {
  Gathering& gathering = gatherings_[pod.workload_id];
  if (const Members::iterator* known = find_in(gathering.by_uid, pod.uid);
      known != nullptr && (*known)->deleting == pod.deleting && *(*known)->member == *pod.member)
    return false;
  strike_off(pod.workload_id, gathering, pod.uid);
  Enrolled entry{pod.deleting, pod.progress.created, pod.uid, pod.member};
  if (!gathering.members.empty() && *gathering.members.rbegin()->member == *pod.member)
    entry.member = gathering.members.rbegin()->member;
  gathering.by_uid[pod.uid] = gathering.members.insert(std::move(entry)).first;
  const std::string source = scoped_uid(pod.namespace_name, pod.member->source);
  ++gathering.sources[source];
  learners_[source].insert(pod.workload_id);
  return gather(pod.workload_id);
}

bool Workloads::erase_member(const std::string& id, const std::string& uid) {
  Gathering* gathering = find_in(gatherings_, id);
  if (gathering == nullptr) return false;
  strike_off(id, *gathering, uid);
  if (!gathering->members.empty()) return gather(id);
  gatherings_.erase(id);
  erase_workload(id);
  return true;
}

bool Workloads::gather(const std::string& id) {
  const Members& members = gatherings_.at(id).members;
  return put(id, members.begin()->member->gather(members, *this));
}

const std::set<std::string>& Workloads::gathered_from(const Workload& source) const {
  return entry_of(learners_, scoped_name_of(source));
}

const std::string* Workloads::id_of_object(const std::string& namespace_name, const std::string& job) const {
  const std::set<std::string>& ids = entry_of(objects_, scoped_uid(namespace_name, job));
  return ids.empty() ? nullptr : &*ids.begin();
}

const Workload* Workloads::source_of(const Member& member) const {
  const std::string* id = id_of_object(member.submitted.namespace_name, member.source);
  return id == nullptr ? nullptr : find(*id);
}

std::string_view Workloads::failure_finalizer_of(const PodTraits& pod) const {
  const std::string* id = id_of_object(pod.namespace_name, pod.owner);
  const ParentJob* job = id == nullptr ? nullptr : find_in(parents_, *id);
  return job == nullptr ? "" : job->failure_finalizer;
}

const Workload* Workloads::find(const std::string& id) const {
  return id.empty() ? nullptr : find_in(workloads_, id);
}

std::set<std::string> Workloads::under(const std::string& parent_id) const {
  std::set<std::string> ids = entry_of(children_, parent_id);
  if (const ParentJob* job = find_in(parents_, parent_id); job != nullptr && !job->borrowed.empty())
    std::ranges::copy(entry_of(named_, job->borrowed), std::inserter(ids, ids.end()));
  return ids;
}

Job Workloads::job_of(const PodTraits& pod) const {
  const Workload* workload = find(pod.workload_id);
  Job job = workload == nullptr ? Job() : job_of(*workload);
  job.pod_ = &pod;
  if (workload == nullptr) job.lacks_an_owner_ = has_all_workloads_ && !pod.workload_id.empty();
  return job;
}

Job Workloads::job_of(const Workload& workload) const {
  Job job;
  job.workload_ = &workload;
  const std::string& parent_id = workload.parent_id;
  job.parent_ = parent_id.empty() ? nullptr : find_in(parents_, parent_id);
  job.lacks_an_owner_ = has_all_parents_ && !parent_id.empty() && job.parent_ == nullptr;
  job.is_borrowed_ =
      !borrowers_.empty() && borrowers_.contains(scoped_uid(workload.namespace_name, workload.cluster));
  return job;
}

const std::string& Workloads::id_for(const PodTraits& pod) const {
  if (!pod.may_help() || helped_.empty()) return pod.workload_id;
  const std::set<std::string>& ids = entry_of(helped_, scoped_uid(pod.namespace_name, pod.owner));
  // An earlier attempt may still be on its way out.
  return ids.empty()
             ? pod.workload_id
             : *std::ranges::max_element(ids, {}, [&](const std::string& id) { return find(id)->created; });
}

}  // namespace rayberth
