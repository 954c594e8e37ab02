#pragma once

#include "placement/plan/gang_plan.h"

namespace rayberth {

// A pod that is not bound yet, and the node that it is meant for.
struct Newcomer {
  const PodTraits* traits = nullptr;
  const NodeState* node = nullptr;
};

// Judges required affinity between pods, and host ports, for one gang. kube-scheduler stops at a node's lack
// of room, so it would tell of these only after the victims had gone. What cannot be told counts against a
// node. The check is valid until the cluster next changes.
class AffinityCheck {
 public:
  using Stays = std::function<bool(const PodEntry&)>;

  // `doomed` has the UIDs of pods that other jobs are about to evict, and must outlive it.
  AffinityCheck(const GangRequest& gang, const std::vector<Newcomer>& newcomers,
                const std::set<std::string>& doomed, const Cluster& cluster);

  // Whether any such rule bears on the gang.
  bool matters() const { return matters_; }
  // The pods that the gang must be near, which so may not be evicted for it.
  const PodEntries& needed() const { return needed_; }

  // Whether the set may use the node, once the pods that do not stay have gone.
  bool allows(size_t set, const NodeState& node, const Stays& stays) const;
  // The gang, with each set closed off from those of the nodes that it may not use.
  GangRequest confine(GangRequest gang, const Nodes& nodes, const Stays& stays) const;
  // The bound pods that must go for this plan, whatever room there is.
  PodEntries in_the_way(const GangRequest& gang, const Nodes& plan) const;

 private:
  // Pods by the value of one node label. Null stands for a newcomer, which cannot be evicted.
  using ByDomain = std::map<std::string, PodEntries, std::less<>>;

  struct Rules {
    std::map<std::string, ByDomain> repelling;                 // By that label's key.
    std::vector<std::pair<std::string, ByDomain>> attracting;  // For each required term.
  };

  using Labelled = std::pair<const PodTraits*, LabelSet>;
  using Placed = std::vector<std::pair<const PodEntry*, const NodeState*>>;

  static void note_repelling(const std::vector<Labelled>& members, const Labelled& other, const Placed& pods,
                             Rules& rules);
  void note_attracting(const std::vector<Labelled>& members, const Labelled& other, const Placed& pods,
                       Rules& rules);
  static void excuse_the_first(const std::vector<Labelled>& members, Rules& rules);
  PodEntries repelling(size_t set, const NodeState& node) const;

  const std::set<std::string>* doomed_;
  std::vector<Rules> sets_;
  PodEntries needed_;
  bool matters_ = false;
};

// Whether the plan has one set too near to another. If so, that set is closed off from such of the nodes.
bool part_clashing_sets(GangRequest& gang, const Nodes& plan, const Nodes& nodes);

}  // namespace rayberth
