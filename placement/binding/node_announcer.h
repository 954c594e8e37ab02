#pragma once

#include "placement/binding/concerns.h"
#include "placement/binding/effects.h"

namespace rayberth {

// Raises an Event on a node for each concern that is new, and one when its last has ended.
class NodeAnnouncer {
 public:
  // Both must outlive it.
  NodeAnnouncer(const Cluster& cluster, Effects& effects) : cluster_(&cluster), effects_(&effects) {}

  // Call it after each review of the nodes' health.
  void run();
  void clear() { told_.clear(); }

 private:
  void tell_of(const std::string& name);

  const Cluster* cluster_;
  Effects* effects_;
  std::map<std::string, Strings> told_;  // Messages, by node.
};

}  // namespace rayberth
