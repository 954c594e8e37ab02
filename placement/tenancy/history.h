#pragma once

#include "placement/cluster/penalties.h"

// What the ConfigMap rayberth-history holds. It orders the queue and keeps pods off
// nodes for a while, and nobody is evicted by it.
namespace rayberth {

inline constexpr const char* kHistoryName = "rayberth-history";

// Jobs of one name and size. A size of 0 stands for any.
struct SeriesKey {
  uint32_t name = 0;
  int64_t gpus = 0;

  auto operator<=>(const SeriesKey&) const = default;
};

struct Series {
  std::vector<uint32_t> runs;  // In seconds, the oldest first.
  Time last_end;

  bool operator==(const Series&) const = default;
};

struct TenantHistory {
  // These three are GPU-seconds, decayed. The last two are of the jobs for which there was a guess.
  double usage = 0;
  double ran = 0;
  double guessed = 0;
  std::map<SeriesKey, Series> series;
};

struct History {
  static constexpr size_t kRunsInASeries = 16;
  static constexpr size_t kMostSeries = 3000;
  static constexpr size_t kMostTenants = 5000;

  Time time;  // Up to which the usage is counted.
  std::map<std::string, TenantHistory> tenants;
  bool is_full = false;  // Something was dropped to keep it in bounds.
  Penalties penalties;
};

enum class HistoryState : uint8_t { kGood, kMissing, kDamaged, kNewer, kFull };
inline constexpr std::array kHistoryStates = {"good", "missing", "damaged", "newer", "full"};

struct StoredHistory {
  HistoryState state = HistoryState::kMissing;
  History history;  // Empty unless it could be read.
};

// A null `config_map` is one that is not there.
StoredHistory decode_history(const Json& config_map);
// A ConfigMap's `data`. Where that would be too large, it leaves out what is worth least.
Json encode_history(History history);
// What that state costs, in a sentence with no full stop. Empty for kGood.
std::string describe(HistoryState state);

}  // namespace rayberth
