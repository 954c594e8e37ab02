#pragma once

#include "placement/cluster/cluster.h"

namespace rayberth {

// The cluster's room as it would be after some trial moves. Making them changes nothing else. A draft is
// valid until the cluster next changes.
class Draft {
 public:
  enum class Base : uint8_t {
    kNow,      // With what is bound and what is assumed.
    kEmptied,  // With no pod on any node.
  };

  explicit Draft(const Cluster& cluster, Base base = Base::kNow) : cluster_(&cluster), base_(base) {}

  const Cluster& cluster() const { return *cluster_; }
  const Amounts& free(const NodeState& node) const;

  void add_pod(const NodeState& node, const Amounts& request) { move(node, request, -1); }
  void remove_pod(const NodeState& node, const Amounts& request) { move(node, request, 1); }

  // Takes back the moves made since the mark.
  size_t mark() const { return undo_.size(); }
  void roll_back(size_t mark);

 private:
  void move(const NodeState& node, const Amounts& request, int64_t times);

  const Cluster* cluster_;
  Base base_;
  std::unordered_map<const NodeState*, Amounts> changed_;
  std::vector<std::pair<const NodeState*, Amounts>> undo_;
};

}  // namespace rayberth
