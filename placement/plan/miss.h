#pragma once

#include "placement/plan/gang_plan.h"

// Why plan_gang() found nothing.
namespace rayberth {

// The domain that came closest to holding the set that is furthest from fitting.
struct Miss {
  std::string group;   // Empty in a gang of one set.
  std::string place;   // Such as "example.com/rack r7".
  std::string domain;  // Its path; empty where the set needs no domain, or none has any room.
  int64_t room = 0;
  int64_t needed = 0;
  bool only_together = false;  // Each set fits by itself.
  int64_t least_missing = 1;   // The gang cannot fit until there is room for this many more of its pods.
  Layout layout;               // Of that set, with the workload's required domain if it has none of its own.
  std::vector<Opening> openings;

  // Such as "example.com/rack r7 fits 6 of 8".
  std::string text() const;
};

Miss nearest_miss(const GangRequest& gang, const Draft& draft);

// Ends the detail of kLargerThanAnyDomain if such a node would suit one of the gang's pods.
inline constexpr std::string_view kWithoutClosedNodes =
    "; nodes that are cordoned, leaving or unhealthy are not counted";

// `fits_when_empty` spares the trial on emptied nodes, for a caller that knows.
Reason why_unplaced(const GangRequest& gang, const Cluster& cluster, bool fits_when_empty = false);

// Openings in no domain are left out.
std::map<std::string, std::vector<Opening>> by_domain(const std::vector<Opening>& openings,
                                                      const Level& level);

}  // namespace rayberth
