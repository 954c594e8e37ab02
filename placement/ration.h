#pragma once

#include "placement/cluster/cluster.h"

namespace rayberth {

// Bounds what the plans of one forecast cost, in nodes looked at. The extender itself has no such bound.
class Ration {
 public:
  void charge(int64_t work) { spent_ += work; }
  // From then on a gang is first tried on a shortlist of nodes.
  bool is_short() const { return spent_ > 2'000'000; }
  // From then on none is tried on all of them.
  bool is_spent() const { return spent_ > 20'000'000; }

  // The `nth` run of nodes for so many pods, from the one that last had room.
  Nodes shortlist(const Nodes& all, int64_t pods, int64_t nth) const {
    const int64_t length = std::max<int64_t>(4 * pods, 32);
    const int64_t from = std::ranges::lower_bound(all, last_, {}, name_of) - all.begin() + (nth * length);
    return {all.begin() + std::min(from, std::ssize(all)),
            all.begin() + std::min(from + length, std::ssize(all))};
  }
  void note_room(const Nodes& plan) { last_ = name_of(std::ranges::min(plan, {}, name_of)); }

 private:
  static const std::string& name_of(const NodeState* node) { return node->node.name; }

  int64_t spent_ = 0;
  std::string last_;
};

}  // namespace rayberth
