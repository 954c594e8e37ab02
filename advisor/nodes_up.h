#pragma once

#include "advisor/neighbours.h"

namespace rayberth {

struct NodesUp {
  std::vector<int64_t> by_group;
  bool is_at_least = false;  // The status counts workers, but not by group.
};

// How many Ray nodes each group has. `worth` is what a node of each group gives the caller: where only the
// total is known, the workers are taken to be those that are worth least. Throws BadValue.
NodesUp count_nodes_up(const RayManifest& manifest, const Neighbours& neighbours,
                       const std::vector<double>& worth);

}  // namespace rayberth
