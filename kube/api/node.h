#pragma once

#include "kube/api/label_set.h"
#include "kube/api/meta.h"
#include "kube/api/quantity.h"
#include "kube/api/taint.h"

namespace rayberth {

struct Condition {
  std::string type;
  std::optional<bool> holds;  // Nothing for `Unknown`.
  std::string message;

  // As most conditions go: `Ready` unless it is true, and any other that is.
  bool is_trouble() const { return holds.value_or(false) != (type == "Ready"); }
  bool operator==(const Condition&) const = default;
};

// What the node's ResourceSlices say of its GPUs.
struct NodeDevices {
  std::string gpu_product;
  int64_t gpu_memory_mib = 0;

  bool operator==(const NodeDevices&) const = default;
};

struct Node {
  std::string name;
  LabelSet labels;
  std::string provider_id;
  std::vector<Taint> taints;  // But for our own, of which this is the expiry in seconds since the epoch:
  std::optional<uint32_t> closed_until;
  ResourceList allocatable;
  ResourceList capacity;  // Of the devices of which some are not allocatable.
  bool unschedulable = false;
  bool deleting = false;
  bool interrupted = false;           // An Event says that the cloud is taking it back.
  std::vector<Condition> conditions;  // But for the kubelet's own, while they are as they should be.
  StringMap rules;                    // Its annotations under `rayberth.io/`.
  NodeDevices devices;

  bool operator==(const Node&) const = default;
};

Node decode_node(const Json& object);

}  // namespace rayberth
