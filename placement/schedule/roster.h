#pragma once

#include "placement/schedule/gang.h"

namespace rayberth {

// The pending pods that are ours, their gangs, and the order of those. References stay valid until the member
// is struck off or the gang disbanded.
class Roster {
 public:
  struct Earlier {
    bool operator()(const Gang* a, const Gang* b) const { return a->standing < b->standing; }
  };
  using Gangs = std::set<Gang*, Earlier>;
  // One workload's gangs in the line, by Lineup::key.
  using Family = std::map<std::string, Gang*>;

  Member* find(const std::string& uid);
  // Null for a pod that is no member, or is in none.
  const Gang* gang_of(const std::string& uid) const;
  Member& at(const std::string& uid) { return members_.at(uid); }
  const Member& at(const std::string& uid) const { return members_.at(uid); }
  const std::unordered_map<std::string, Member>& members() const { return members_; }
  Member& enlist(const std::string& uid);
  // Each takes the member out of its gang, and disbands one that is left empty.
  void excuse(const std::string& uid);
  void strike_off(const std::string& uid);

  // Its members must be enlisted. It takes the place of the family's gang with the same key.
  Gang& found(Lineup lineup, Standing standing, std::chrono::seconds runtime, Phase phase);
  void disband(Gang& gang);
  void enter(Gang& gang, Phase phase);

  // Puts the line in the order that it has now.
  void rank(Time now);
  Time ranked_at() const { return ranked_at_; }

  // The gangs that gather or wait, and those that are held or binding.
  const Gangs& line() const { return line_; }
  const Gangs& granted() const { return granted_; }
  Family family(const std::string& workload_id) const;

  // workloads whose gangs must be formed again. Until then, those in the line may not be acted on.
  void unsettle(const std::string& workload_id) { unsettled_.insert(workload_id); }
  void unsettle_family(const std::string& workload_id);
  bool is_settled() const { return unsettled_.empty(); }
  std::set<std::string> take_unsettled() { return std::exchange(unsettled_, {}); }

  // Gangs in the line that must be looked at again.
  void make_due(Gang& gang) { due_.insert(&gang); }
  bool is_due(Gang& gang) const { return due_.contains(&gang); }
  Gang* first_due() const { return due_.empty() ? nullptr : *due_.begin(); }
  void mark_done(Gang& gang) { due_.erase(&gang); }

  // A gang has one alarm, the earliest asked for. Whoever it rings for sets the next.
  void remind(Gang& gang, Time time);
  Time next_alarm() const { return alarms_.empty() ? Time::max() : alarms_.begin()->first; }
  Gang* take_alarm(Time now);

 private:
  void unlist(Gang& gang);

  std::unordered_map<std::string, Member> members_;
  std::unordered_map<uint64_t, Gang> gangs_;
  Gangs line_;
  Gangs granted_;
  Gangs due_;
  std::unordered_map<std::string, Family> families_;
  std::set<std::string> unsettled_;
  std::set<std::pair<Time, uint64_t>> alarms_;
  uint64_t serial_ = 0;
  Time ranked_at_;
  std::map<std::chrono::seconds, size_t> runtimes_;  // How many in the line have each.
};

}  // namespace rayberth
