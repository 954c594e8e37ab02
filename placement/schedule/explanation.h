#pragma once

#include "placement/schedule/engine.h"

namespace rayberth {

// A domain, with how many of a gang's pods it could take.
struct DomainRoom {
  std::string key;  // Its level's label key.
  std::string name;
  int64_t room = 0;
  std::vector<DomainRoom> children;  // The roomiest first.
};

struct Exclusion {
  Refusal refusal = Refusal::kNone;
  std::string resource;  // For a lack of room.
  Strings nodes;
};

struct Explanation {
  Decision decision;
  std::vector<Exclusion> exclusions;  // Each node is under the first rule that excludes it.
  size_t fitting_nodes = 0;
  std::string nearest_miss;
  std::vector<DomainRoom> domains;
  Strings remedies;
};

// Why a pending pod is not placed, or where it would go. It promises nothing. `pod` must have been put.
Explanation explain(Engine& engine, const PodNeeds& pod, Time now);

// Such as "example.com/rack r7 fits 6 of 8", for a gang that was planned in vain.
std::string nearest_miss(const Decision& decision);

}  // namespace rayberth
