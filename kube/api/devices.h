#pragma once

#include "kube/api/quantity.h"
#include "kube/api/selector.h"
#include "kube/api/taint.h"

// The objects of Dynamic Resource Allocation, in resource.k8s.io.
namespace rayberth {

// An attribute is kept as text, of which this is the first character.
enum class AttributeType : char { kString = 's', kInt = 'i', kBool = 'b', kVersion = 'v', kOther = '?' };

// The names of attributes and capacities have their driver as the domain, unless they give another.
std::string qualified_name(const std::string& driver, const std::string& name);

// Something of which a device has so much. The rest says how it is handed out, where the device is shared.
struct Capacity {
  std::string name;
  Milli value = 0;
  Milli usual = 0;  // The share of a request that does not name it.
  Milli least = 0;
  Milli most = 0;
  Milli step = 0;
  std::vector<Milli> choices;  // In rising order.

  // What a request for that much takes. Nothing if it is not allowed.
  std::optional<Milli> share_for(Milli asked) const;
  bool operator==(const Capacity&) const = default;
};

// By `SET/COUNTER`. Devices that draw on the same counters are parts of one card, or the card itself.
using Counters = ResourceList;

struct SliceDevice {
  std::string name;
  std::string node_name;  // Empty for one that several nodes can reach.
  LabelSet attributes;
  std::vector<Capacity> capacities;
  Counters counters;
  std::vector<Taint> taints;  // Those that keep requests off.
  bool is_shareable = false;

  // Null if it has none of that name.
  const Capacity* capacity(std::string_view qualified) const;
  // Of an attribute in the driver's own domain. Empty if there is none.
  std::string_view text(const std::string& driver, const char* attribute) const;
  bool operator==(const SliceDevice&) const = default;
};

// A ResourceSlice.
struct DeviceSlice {
  std::string driver;
  std::string pool;
  int64_t generation = 0;
  std::vector<SliceDevice> devices;
  Counters counters;  // For any device of the pool.

  bool operator==(const DeviceSlice&) const = default;
};

struct DeviceClass {
  Strings selectors;
  std::string extended_resource;
  std::string created;

  bool operator==(const DeviceClass&) const = default;
};

// Each of the three names that is empty stands for any.
struct DeviceTaintRule {
  std::string driver;
  std::string pool;
  std::string device;
  std::optional<Taint> taint;  // Nothing unless it keeps requests off.

  bool operator==(const DeviceTaintRule&) const = default;
};

// The devices of the requests that it covers all have the same value of the attribute, or each its own.
struct DeviceConstraint {
  std::string attribute;
  bool is_distinct = false;

  bool operator==(const DeviceConstraint&) const = default;
};

// A request, or one of its alternatives.
struct DeviceOption {
  std::string class_name;
  Strings selectors;
  int64_t count = 1;      // 0 for all that a node has.
  bool is_admin = false;  // It takes a device from nobody.
  std::vector<Toleration> tolerations;
  ResourceList capacities;
  std::vector<size_t> constraints;  // Places in its claim's list.

  bool operator==(const DeviceOption&) const = default;
};

// What a ResourceClaim or a ResourceClaimTemplate asks for.
struct DeviceRequests {
  std::vector<std::vector<DeviceOption>> requests;  // Each takes the first of its options that can be had.
  std::vector<DeviceConstraint> constraints;

  bool operator==(const DeviceRequests&) const = default;
};

struct AllocatedDevice {
  std::string driver;
  std::string pool;
  std::string name;
  std::optional<ResourceList> share;  // Of its capacities. Nothing for the whole device.

  bool operator==(const AllocatedDevice&) const = default;
};

// A ResourceClaim.
struct DeviceClaim {
  DeviceRequests spec;
  std::string owner_uid;  // Of the pod that it was made for.
  bool allocated = false;
  bool is_for_extended_resources = false;  // kube-scheduler made it, for what its owner's containers ask.
  std::vector<AllocatedDevice> devices;
  Term nodes;  // Where those can be used.

  bool operator==(const DeviceClaim&) const = default;
};

// One of a pod's `resourceClaims`. Both are `namespace/name`, and a claim from a template has no name at
// first.
struct ClaimRef {
  std::string claim;
  std::string claim_template;

  bool operator==(const ClaimRef&) const = default;
};

DeviceSlice decode_device_slice(const Json& object);
DeviceClass decode_device_class(const Json& object);
DeviceTaintRule decode_device_taint_rule(const Json& object);
DeviceClaim decode_device_claim(const Json& object);
DeviceRequests decode_claim_template(const Json& object);
std::vector<ClaimRef> decode_claim_refs(const Json& pod, const std::string& namespace_name);

// `namespace/name`. An object from a file may have no namespace, which is then `default`.
std::string claim_key(const std::string& namespace_name, const std::string& name);

}  // namespace rayberth
