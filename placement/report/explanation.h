#pragma once

#include "placement/report/queue.h"

// What `explain` shows.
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
  std::string node;                   // ...or where it would go.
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

struct PodReport {
  JobName name;
  std::string pod;
  std::optional<QueuedJob> job;  // Unless it is in none of ours.
  size_t queue_length = 0;
  std::optional<Explanation> explanation;  // Unless too little is known.
  Strings notes;
  std::optional<JobNotice> deadline;  // If it misses that.
};

// The pods of some workloads.
struct WorkloadsReport {
  size_t bound = 0;
  size_t pending = 0;
  Strings nodes;
  std::optional<PodReport> most_telling;  // Of the pending ones.
};

}  // namespace rayberth
