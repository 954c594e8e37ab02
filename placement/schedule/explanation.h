#pragma once

#include "placement/schedule/books.h"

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
  Reason reason;                      // Why the pod waits...
  const NodeState* node = nullptr;    // ...or where it would go.
  std::vector<Exclusion> exclusions;  // Each node is under the first rule that excludes it.
  size_t fitting_nodes = 0;
  Strings remedies;

  // For a member of a gang that can be planned.
  size_t gang_size = 0;
  bool whole_cluster = false;
  StringMap plan;  // Nodes, by the members' names.
  std::string nearest_miss;
  std::vector<DomainRoom> domains;
  int64_t domains_need = 0;  // The pods that `domains` are measured against.
};

// Why a pending pod is not placed, or where it would go. It promises nothing. A pod on the roster keeps off
// what is promised and reserved; any other is taken as if it alone waited.
Explanation explain(const Books& books, const PodNeeds& pod, Time now);

}  // namespace rayberth
