#pragma once

#include "placement/plan/demand.h"
#include "placement/plan/rules.h"

namespace rayberth {

// Lower is better.
struct Rank {
  // Tiers below this are our own dislikes. Its multiples stand for what the pod's spec would rather avoid.
  static constexpr int kStated = 4;
  static constexpr int kSuspect = kStated << 24;  // Above all of those.

  int tier = 0;  // Above 0 for a node to be used only when there is no choice.
  float cost = 0;

  auto operator<=>(const Rank&) const = default;
};

// A pod for which nodes are ranked.
struct Bid {
  const PodShape* pod = nullptr;
  const Amounts* request = nullptr;
  bool is_leader = false;
  bool wants_gpus = false;
};

// Prices scarcity.
//
// For each shape in recent demand, a node has some number of slots: how many more such pods it could take.
// A shape's price rises with its demand and falls with its slots in the whole cluster, and a node is worth
// the priced sum of its slots. A pod costs the worth that the node loses by taking it; best fit breaks ties.
//
// A node that is partly used also counts as part of a slot for a shape that needs all its GPUs, since it will
// be whole again if it is left alone. So small pods go to the fullest nodes, and the emptier ones are left to
// empty.
class Scorer {
 public:
  // `cluster` must outlive it.
  explicit Scorer(const Cluster& cluster);

  // Call once for each pod.
  void observe(const PodNeeds& pod, Time now);

  // Call once for each pod or gang, before nodes are ranked for it. Only this changes the prices.
  void refresh(Time now);

  // `pod` and `request` must outlive the bid.
  Bid bid(const PodShape& pod, const Amounts& request, bool is_leader) const;
  // `free` is the node's room, which must hold the pod.
  Rank rank(const Bid& bid, const NodeState& node, const Amounts& free) const;

  // The node's free GPUs that no shape in demand for them could use, for lack of CPU, memory or pod slots.
  int64_t stranded(const NodeState& node) const;

  // The same for nodes that are alike to all demand, for as long as pricing() stays the same.
  const std::vector<uint32_t>& tables_of(const NodeState& node) const;
  // Whether more than a fifth of the nodes like this one had all their GPUs free at the last pricing.
  bool has_many_whole_peers(const NodeState& node) const;

  const Demand& demand() const { return demand_; }
  // Ranks can be compared for as long as this number stays the same.
  uint64_t pricing() const { return prices_; }

 private:
  // What is left of one GPU resource on one node, with the CPU and memory beside it.
  struct Room {
    uint32_t table = 0;
    int32_t gpus = 0;
    int32_t pods = 0;
    int32_t cpu = 0;
    int32_t memory_mib = 0;

    auto operator<=>(const Room&) const = default;
  };

  // One GPU resource of the nodes that are alike to all demand.
  struct Hardware {
    uint64_t eligible = 0;
    int64_t gpus = 0;  // These three are what such a node has when only its fixtures are left.
    int64_t cores = 0;
    int64_t memory_gib = 0;
    std::string resource;

    auto operator<=>(const Hardware&) const = default;
  };

  // The shapes that may use some hardware, laid out for vector arithmetic.
  struct Table {
    std::vector<uint32_t> shapes;
    std::vector<float> per_gpu;  // These three are reciprocals of the request.
    std::vector<float> per_cpu;
    std::vector<float> per_memory;
    std::vector<float> value;     // Of one slot.
    std::vector<uint32_t> whole;  // The places, in the above, of the shapes that take a whole node.
    int nodes = 0;
    int whole_nodes = 0;

    float slots(size_t i, const Room& room) const;
    float part_of_a_slot(size_t i, const Room& room) const;
  };

  struct Memo {
    Room room;
    float worth = 0;
  };

  void reprice();
  uint32_t table_for(Hardware hardware) const;
  static Room room_of(uint32_t table, int64_t gpus, const Amounts& free, const Amounts& less);
  float worth(const Room& room) const;

  const Cluster* cluster_;
  Demand demand_;
  uint64_t redefined_ = 0;  // Eligibilities that have changed since the last pricing.

  uint64_t prices_ = 0;
  Time priced_at_;
  size_t changes_ = 0;                 // Pods seen and ranked since then.
  std::vector<Demand::Shape> shapes_;  // As they were then, with `weight` turned into the value of a slot.

  // Worked out from the prices as they are needed.
  mutable std::vector<Table> tables_;
  mutable std::map<Hardware, uint32_t> table_ids_;
  mutable std::vector<Memo> memo_;  // Nodes in the same state are valued once.
};

}  // namespace rayberth
