#include "placement/queue/waits.h"

#include "kube/api/timestamp.h"
#include "placement/workload/index.h"

namespace rayberth {
namespace {

using std::chrono::minutes;

// A job that starts sooner is never written to.
constexpr std::chrono::seconds kNoteDelay(1);
// For a controller to create the first pods of a workload, or to replace one.
constexpr minutes kCreationTime(1);
// For the notes that were lost or overwritten.
constexpr minutes kSweepPeriod(5);
// No set has this name, since that is a label value.
constexpr const char* kPaused = "(paused)";

Time creation_of(const PodNeeds& pod, Time now) {
  return pod.progress.created == Time() ? now : std::min(pod.progress.created, now);
}

}  // namespace

// The note is `SET=TIME*COUNT,...`: so many of the set's pods, the oldest, have waited since then.
void Waits::load(const std::string& id, const Workload& workload, Record& record) const {
  const Time earliest = std::min(workload.created, cluster_->workloads().job_of(workload).waiting_since());
  for (const auto& [name, entry] : parse_pairs(workload.waits)) {
    const size_t star = std::min(entry.find('*'), entry.size());
    const std::optional<Time> time = parse_timestamp(entry.substr(0, star));
    if (time && name == kPaused) record.paused = std::max(*time, earliest);
    if (!time || workload.set(name) == nullptr) continue;
    const int64_t count = parse_integer(entry.substr(std::min(star + 1, entry.size()))).value_or(1);
    for (int64_t i = 0; i < std::min(count, kLargestGang); ++i)
      record.sets[name].vacant.insert(std::max(*time, earliest));
  }
  if (record.sets.empty()) return;
  std::multimap<Time, const PodNeeds*> pods;
  for (const std::string& uid : cluster_->pending_pods(id)) {
    if (const PodNeeds& pod = cluster_->pending(uid); !pod.deleting) pods.emplace(pod.progress.created, &pod);
  }
  for (const auto& [created, pod] : pods) take_over(*pod, created, record);
}

Time& Waits::take_over(const PodNeeds& pod, Time created, Record& record) {
  Set& set = record.sets[std::string(pod.set_name())];
  const auto [entry, is_new] = set.pods.try_emplace(pod.uid, created);
  if (is_new && !set.vacant.empty()) {
    const JobWait vacated{set.vacant.extract(set.vacant.begin()).value(), record.paused};
    entry->second = std::min(created, vacated.since_for(created));
  }
  return entry->second;
}

Waits::Record& Waits::record_of(const std::string& id, const Workload& workload, Time now) {
  const auto [entry, is_new] = records_.try_emplace(id);
  Record& record = entry->second;
  if (is_new) {
    record.written = workload.waits;
    record.vacant_until = now + kCreationTime;
    load(id, workload, record);
    next_sweep_ = std::min(next_sweep_, now + kSweepPeriod);
  }
  remind(id, record, now + kNoteDelay);
  return record;
}

void Waits::remind(const std::string& id, Record& record, Time time) {
  if (time >= record.due) return;
  due_.erase({record.due, id});
  due_.emplace(record.due = time, id);
}

Time Waits::since_of(const PodNeeds& pod, Time now) {
  const Time created = creation_of(pod, now);
  const Workload* workload = cluster_->workload(pod.workload_id);
  if (workload == nullptr || pod.progress.created == Time()) return created;
  Time& since = take_over(pod, created, record_of(pod.workload_id, *workload, now));
  if (created <= workload->created + kCreationTime)
    since = std::min(since, cluster_->workloads().job_of(*workload).waiting_since());
  return std::min(since, now);
}

Time Waits::oldest_in(const std::string& workload_id) const {
  Time oldest = Time::max();
  if (const Record* record = find_in(records_, workload_id)) {
    for (const auto& [name, set] : record->sets) oldest = std::min(oldest, set.oldest());
  }
  return oldest;
}

Time Waits::Set::oldest() const {
  Time first = vacant.empty() ? Time::max() : *vacant.begin();
  for (const auto& [uid, since] : pods) first = std::min(first, since);
  return first;
}

void Waits::take(const PodSettled& pod, Time now) {
  Record* record = find_in(records_, pod.workload_id);
  if (record == nullptr) return;
  for (auto& [name, set] : record->sets) {
    const auto left = set.pods.extract(pod.uid);
    if (!left) continue;
    remind(pod.workload_id, *record, now + kNoteDelay);
    if (pod.is_newly_bound) continue;
    set.vacant.insert(left.mapped());
    record->vacant_until = now + kCreationTime;
  }
}

void Waits::take(const WorkloadChanged& workload, Time now) {
  const Workload* known = cluster_->workload(workload.id);
  if (known == nullptr) {
    if (const auto gone = records_.extract(workload.id)) due_.erase({gone.mapped().due, workload.id});
    return;
  }
  if (known->waits.empty() && !records_.contains(workload.id)) return;
  Record& record = record_of(workload.id, *known, now);
  if (known->state == JobState::kSuspended) record.paused = std::min(record.paused, now);
  if (std::exchange(record.was_live, known->state == JobState::kLive) != record.was_live)
    record.vacant_until = now + kCreationTime;
}

void Waits::prune(const std::string& id, const Workload& workload, Record& record, Time now) {
  const bool is_live = workload.state == JobState::kLive;
  bool has_vacancies = false;
  for (auto& [name, set] : record.sets) {
    // A pod's labels can be edited.
    std::erase_if(set.pods, [&](const auto& pod) { return !cluster_->pending_pods(id).contains(pod.first); });
    if (is_live && now >= record.vacant_until) set.vacant.clear();
    has_vacancies |= !set.vacant.empty();
  }
  std::erase_if(record.sets,
                [](const auto& set) { return set.second.pods.empty() && set.second.vacant.empty(); });
  if (is_live && has_vacancies) remind(id, record, record.vacant_until);
  if (record.sets.empty() || (is_live && !has_vacancies)) record.paused = Time::max();
}

std::string Waits::format(const Record& record) const {
  StringMap pairs;
  for (const auto& [name, set] : record.sets) {
    const int64_t count = std::ssize(set.vacant) + std::ranges::count_if(set.pods, [&](const auto& pod) {
                            return pod.second < cluster_->pending(pod.first).progress.created;
                          });
    pairs[name] = format_timestamp(set.oldest()) + (count > 1 ? fmt::format("*{}", count) : "");
  }
  if (record.paused != Time::max()) pairs[kPaused] = format_timestamp(record.paused);
  return format_pairs(pairs);
}

std::vector<Waits::Note> Waits::take_notes(Time now) {
  if (now >= next_sweep_) {
    next_sweep_ = records_.empty() ? Time::max() : now + kSweepPeriod;
    for (auto& [id, record] : records_) {
      const std::string& seen = cluster_->workload(id)->waits;
      if (std::exchange(record.written, seen) != seen || record.sets.empty()) remind(id, record, now);
    }
  }
  std::vector<Note> notes;
  while (!due_.empty() && due_.begin()->first <= now) {
    const std::string id = std::move(due_.extract(due_.begin()).value().second);
    const Workload& workload = *cluster_->workload(id);
    Record& record = records_.at(id);
    record.due = Time::max();
    prune(id, workload, record, now);
    if (std::string value = format(record); value != record.written) {
      notes.push_back({&workload, record.written = std::move(value)});
    } else if (value.empty() && workload.waits.empty()) {
      // Any sooner, the old note would be loaded again.
      records_.erase(id);
    }
  }
  return notes;
}

}  // namespace rayberth
