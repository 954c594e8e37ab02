#include "placement/schedule/roster.h"

namespace rayberth {

Member* Roster::find(const std::string& uid) {
  const auto found = members_.find(uid);
  return found == members_.end() ? nullptr : &found->second;
}

const Gang* Roster::gang_of(const std::string& uid) const {
  const auto found = members_.find(uid);
  return found == members_.end() ? nullptr : found->second.gang;
}

Member& Roster::enlist(const std::string& uid) {
  const auto [entry, added] = members_.try_emplace(uid);
  if (added) entry->second.arrival = ++serial_;
  return entry->second;
}

void Roster::excuse(const std::string& uid) {
  Gang* gang = std::exchange(at(uid).gang, nullptr);
  if (gang == nullptr) return;
  gang->outdated = true;
  if (!gang->is_single()) unsettle_family(gang->lineup.workload_id);
  std::erase(gang->members, uid);
  if (gang->members.empty()) disband(*gang);
}

void Roster::strike_off(const std::string& uid) {
  excuse(uid);
  members_.erase(uid);
}

Gang& Roster::found(Lineup lineup, Standing standing, std::chrono::seconds runtime, Phase phase) {
  standing.patience = -urgency_of(standing.since, runtime, ranked_at_);
  standing.id = ++serial_;
  Gang& gang = gangs_[standing.id];
  gang.members = lineup.members();
  gang.lineup = std::move(lineup);
  gang.standing = standing;
  gang.runtime = runtime;
  for (const std::string& uid : gang.members) at(uid).gang = &gang;
  enter(gang, std::move(phase));
  return gang;
}

void Roster::unlist(Gang& gang) {
  if (line_.erase(&gang) > 0 && --runtimes_[gang.runtime] == 0) runtimes_.erase(gang.runtime);
  granted_.erase(&gang);
  due_.erase(&gang);
  const auto family = families_.find(gang.lineup.workload_id);
  if (family == families_.end()) return;
  if (const auto own = family->second.find(gang.lineup.key);
      own != family->second.end() && own->second == &gang)
    family->second.erase(own);
  if (family->second.empty()) families_.erase(family);
}

void Roster::disband(Gang& gang) {
  for (const std::string& uid : gang.members) {
    if (Member* member = find(uid); member != nullptr && member->gang == &gang) member->gang = nullptr;
  }
  unlist(gang);
  const uint64_t id = gang.standing.id;
  alarms_.erase({gang.alarm, id});
  gangs_.erase(id);
}

void Roster::enter(Gang& gang, Phase phase) {
  unlist(gang);
  gang.phase = std::move(phase);
  (gang.is_granted() ? granted_ : line_).insert(&gang);
  if (!gang.is_granted()) ++runtimes_[gang.runtime];
  if (!gang.is_granted() && !gang.is_single()) families_[gang.lineup.workload_id][gang.lineup.key] = &gang;
}

void Roster::rank(Time now) {
  // Gangs that all run as long never pass each other.
  if (runtimes_.size() == 1) return;
  ranked_at_ = now;
  for (Gang* gang : line_) gang->standing.patience = -urgency_of(gang->standing.since, gang->runtime, now);
  for (Gangs* gangs : {&line_, &due_}) {
    if (std::ranges::is_sorted(*gangs, Earlier())) continue;
    Gangs sorted;
    while (!gangs->empty()) sorted.insert(sorted.end(), gangs->extract(gangs->begin()));
    *gangs = std::move(sorted);
  }
}

Roster::Family Roster::family(const std::string& workload_id) const {
  const auto found = families_.find(workload_id);
  return found == families_.end() ? Family() : found->second;
}

void Roster::unsettle_family(const std::string& workload_id) {
  if (families_.contains(workload_id)) unsettle(workload_id);
}

void Roster::remind(Gang& gang, Time time) {
  if (time >= gang.alarm) return;
  alarms_.erase({gang.alarm, gang.standing.id});
  alarms_.emplace(gang.alarm = time, gang.standing.id);
}

Gang* Roster::take_alarm(Time now) {
  if (next_alarm() > now) return nullptr;
  Gang& gang = gangs_.at(alarms_.extract(alarms_.begin()).value().second);
  gang.alarm = Time::max();
  return &gang;
}

}  // namespace rayberth
