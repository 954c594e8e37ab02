#include "placement/binding/sightings.h"

namespace rayberth {
namespace {

// The two are never further apart than this.
constexpr auto kLag = std::chrono::seconds(30);

}  // namespace

void Sightings::note_deleted(const std::string& uid, Time now) {
  unwatched_.erase(uid);
  deleted_[uid] = now;
  next_sweep_ = std::min(next_sweep_, now + kLag);
}

void Sightings::note_unwatched(const std::string& uid, Time now) {
  unwatched_[uid] = now;
  next_sweep_ = std::min(next_sweep_, now + kLag);
}

Strings Sightings::sweep(Time now) {
  Strings overdue;
  if (now < next_sweep_) return overdue;
  std::erase_if(deleted_, [&](const auto& pod) { return now - pod.second >= kLag; });
  for (const auto& [uid, heard_at] : unwatched_) {
    if (now - heard_at >= kLag) overdue.push_back(uid);
  }
  std::ranges::sort(overdue);
  next_sweep_ = deleted_.empty() && unwatched_.empty() ? Time::max() : now + (kLag / 3);
  return overdue;
}

}  // namespace rayberth
