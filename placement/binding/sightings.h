#pragma once

#include <unordered_map>

#include "placement/workload/settings.h"

namespace rayberth {

// Filter calls and the watch can each be ahead of the other. This keeps either from undoing the other's news.
class Sightings {
 public:
  void note_watched(const std::string& uid) { unwatched_.erase(uid); }
  // Of a pending pod. A call that was on its way must not bring it back.
  void note_deleted(const std::string& uid, Time now);
  // Of a pod that only calls have shown.
  void note_unwatched(const std::string& uid, Time now);

  bool is_deleted(const std::string& uid) const { return deleted_.contains(uid); }
  bool is_unwatched(const std::string& uid) const { return unwatched_.contains(uid); }

  // Returns the pods that the watch would have shown by now, if they existed.
  Strings sweep(Time now);
  Time next_sweep() const { return next_sweep_; }

 private:
  std::unordered_map<std::string, Time> deleted_;
  std::unordered_map<std::string, Time> unwatched_;
  Time next_sweep_ = Time::max();
};

}  // namespace rayberth
