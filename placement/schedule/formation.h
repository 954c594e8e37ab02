#pragma once

#include "placement/plan/refusal.h"
#include "placement/schedule/ledger.h"

namespace rayberth {

// A gang's pods of one worker group, or its head.
struct Part {
  std::string group_key;
  std::vector<Strings> replicas;  // UIDs. A replica that is partly placed has only its other pods here.

  bool operator==(const Part&) const = default;
};

// Who is in a gang.
struct Lineup {
  std::string cluster_uid;  // Empty for a single pod, which is a gang of one and has no parts.
  std::string key;          // The same from one formation to the next.
  std::vector<Part> parts;
  Reason obstacle;         // Why it cannot be planned yet.
  bool completes = false;  // It is the rest of a gang that is partly bound.
  bool anchored = false;   // Where it may go depends on pods that are placed already.

  Strings members() const;
  bool operator==(const Lineup&) const = default;
};

// Whether a rule of its group or of its RayCluster puts the pod in a gang.
bool is_ganged(const PodNeeds& pod, const Cluster& cluster);

// The replicas in the first gang of a group with these rules of its own.
int64_t quorum_of(const GroupRules& rules, const GroupSize& size, bool autoscaling);

// Sorts a RayCluster's ganged pods that have no node and no promise into gangs, as docs/gangs.md describes.
std::vector<Lineup> form_gangs(const std::string& cluster_uid, const Cluster& cluster, const Ledger& ledger,
                               const GroupLimits& limits);

}  // namespace rayberth
