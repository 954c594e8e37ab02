#pragma once

#include <memory>

#include "placement/cluster/cluster.h"

namespace rayberth {

enum class PolicyName : uint8_t { kRayberth, kDefault, kMostAllocated, kBestFit };

inline constexpr std::array<std::string_view, 4> kPolicyNames = {"rayberth", "default", "most-allocated",
                                                                 "best-fit"};

struct PolicyChoice {
  PolicyName name = PolicyName::kRayberth;
  // For the benchmark of sampling: rayberth is offered only this many of the nodes that fit. 0 is all.
  size_t sample = 0;
};

// A scheduler with a cluster of its own, in which pods bind at once.
class Policy {
 public:
  virtual ~Policy() = default;

  // Places the pods, all or none, and returns their nodes. Several pods are one RayCluster's worker group.
  virtual Nodes place(std::vector<PodNeeds> pods) = 0;
  virtual void remove(const std::string& uid) = 0;

  // Of the pods so far, those that took a second cycle to reach a node outside their sample.
  virtual int64_t redirected() const { return 0; }
};

// `config` must outlive the policy.
std::unique_ptr<Policy> make_policy(PolicyChoice choice, const std::vector<Node>& nodes, const Config& config,
                                    uint64_t seed);

}  // namespace rayberth
