#pragma once

#include "kube/api/label_set.h"
#include "kube/api/meta.h"
#include "kube/api/quantity.h"

namespace rayberth {

struct Taint {
  std::string key;
  std::string value;
  std::string effect;

  bool operator==(const Taint&) const = default;
};

// A condition that is not as on a healthy node: `Ready` unless it is true, and any other that is.
struct Trouble {
  std::string type;
  std::string message;

  bool operator==(const Trouble&) const = default;
};

// What the node's ResourceSlices add to the Node itself.
struct NodeDevices {
  ResourceList resources;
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
  bool unschedulable = false;
  bool deleting = false;
  bool interrupted = false;  // An Event says that the cloud is taking it back.
  std::vector<Trouble> troubles;
  NodeDevices devices;

  bool operator==(const Node&) const = default;
};

Node decode_node(const Json& object);

// Where a device plugin lists the same resource, kube-scheduler goes by that.
ResourceList allocatable_with_devices(const Node& node);

}  // namespace rayberth
