#pragma once

#include "placement/policy/order.h"
#include "placement/workload/refusal.h"

namespace rayberth {

// A gang's pods of one worker group, or its leader.
struct Part {
  std::string group_key;
  std::vector<Strings> replicas;  // UIDs. A replica that is partly placed has only its other pods here.

  bool operator==(const Part&) const = default;
};

// Who is in a gang.
struct GangSpec {
  std::string workload_id;  // Empty for a single pod, which is a gang of one and has no parts.
  std::string key;          // The same from one formation to the next.
  std::vector<Part> parts;
  Reason obstacle;  // Why it cannot be planned yet.
  Precedence precedence = Precedence::kNone;
  bool anchored = false;  // Where it may go depends on pods that are placed already.

  Strings
      later;  // The names of sets that get their pods only once it runs. It starts only with room for them.
  Time stands_until = Time::max();

  Strings members() const;
  bool operator==(const GangSpec&) const = default;
};

// Whether a rule of its group or of its workload puts the pod in a gang.
bool is_ganged(const PodNeeds& pod, const Cluster& cluster);

// Sorts a workload's ganged pods that have no node and are not assumed into gangs, as docs/gangs.md
// describes.
std::vector<GangSpec> form_gangs(const std::string& workload_id, const Cluster& cluster, Time now);

}  // namespace rayberth
