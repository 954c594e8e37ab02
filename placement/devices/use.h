#pragma once

#include "placement/devices/selection.h"

namespace rayberth {

// Whole devices, by the resource that they count under.
using DeviceCounts = std::map<std::string, int64_t, std::less<>>;

inline int64_t count_of(const DeviceCounts& counts, std::string_view resource) {
  const auto found = counts.find(resource);
  return found == counts.end() ? 0 : found->second;
}

// One way to meet a request.
struct Wish {
  SharedSelection selection;
  DeviceOption option;  // Its constraints are places in the use's list.
  size_t claim = 0;
};

// What one pod does with a node's devices: it asks for some, or it holds those that it was allocated.
struct DeviceUse {
  std::vector<std::vector<Wish>> requests;
  std::vector<DeviceConstraint> constraints;
  std::vector<AllocatedDevice> held;
  DeviceCounts gpus;  // These are in its pod's request too, for all that goes by a number of GPUs.
  std::string key;    // Equal uses have the same.
  // On some node, only kube-scheduler could tell whether it is met.
  mutable bool has_baffled = false;
};

// Null for none.
class SharedUse {
 public:
  SharedUse() = default;
  explicit SharedUse(DeviceUse use);

  explicit operator bool() const { return use_ != nullptr; }
  const DeviceUse& operator*() const { return *use_; }
  const DeviceUse* operator->() const { return use_.get(); }
  std::string_view key() const { return use_ ? std::string_view(use_->key) : std::string_view(); }
  bool operator==(const SharedUse& other) const { return use_ == other.use_ || key() == other.key(); }

 private:
  std::shared_ptr<const DeviceUse> use_;
};

}  // namespace rayberth
