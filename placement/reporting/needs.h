#pragma once

#include <deque>

#include "placement/cluster/cluster.h"

namespace rayberth {

// Puts what jobs ask for into words.
class NeedsWriter {
 public:
  using Pods = std::vector<const PodNeeds*>;

  // `cluster` must outlive it, and stay as it is.
  explicit NeedsWriter(const Cluster& cluster) : cluster_(&cluster) {}

  // Such as "4 × 8 H100 in one rack". Pods of one group must be next to each other.
  std::string text_of(const Pods& pods);
  // The GPU models that the pods could have.
  Strings models_of(const Pods& pods);

 private:
  struct Hardware {
    Eligibility eligibility;
    Strings resources;
    SharedUse claims;
    Strings models;
  };

  const Strings& models_of(const PodNeeds& pod);
  std::string text_of(const PodNeeds& pod, size_t count);

  const Cluster* cluster_;
  std::deque<Hardware> known_;
};

}  // namespace rayberth
