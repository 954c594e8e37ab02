#pragma once

#include "kube/api/selector.h"

// The objects of Dynamic Resource Allocation, in resource.k8s.io.
namespace rayberth {

struct SliceDevice {
  std::string name;
  std::string type;  // The attribute of that name, such as `gpu` or `mig`.
  std::string product;
  int64_t memory_mib = 0;
  Strings counter_sets;  // Devices that draw on the same one are parts of one card, or the card itself.
  bool tainted = false;

  bool operator==(const SliceDevice&) const = default;
};

// A ResourceSlice.
struct DeviceSlice {
  std::string driver;
  std::string pool;
  int64_t generation = 0;
  std::string node_name;  // Empty for devices that several nodes can reach.
  std::vector<SliceDevice> devices;

  bool operator==(const DeviceSlice&) const = default;
};

// What some CEL selectors ask for, as far as that is a plain test of the driver or the type.
struct DeviceFilter {
  std::string driver;
  std::string type;
  bool has_more = false;

  bool operator==(const DeviceFilter&) const = default;
};

struct DeviceClass {
  DeviceFilter filter;
  std::string extended_resource;

  bool operator==(const DeviceClass&) const = default;
};

struct DeviceRequest {
  std::string class_name;  // Empty where the request cannot be told as so many devices of one class.
  DeviceFilter filter;
  int64_t count = 1;  // The least that will do; 0 for all that a node has.
  bool may_take_more = false;

  bool operator==(const DeviceRequest&) const = default;
};
using DeviceRequests = std::vector<DeviceRequest>;

struct AllocatedDevice {
  std::string driver;
  std::string pool;
  std::string name;
  bool shared = false;  // Other claims may have a share of it too.

  bool operator==(const AllocatedDevice&) const = default;
};

// A ResourceClaim.
struct DeviceClaim {
  DeviceRequests requests;
  std::string owner_uid;  // Of the pod that it was made for.
  bool allocated = false;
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
DeviceClaim decode_device_claim(const Json& object);
DeviceRequests decode_claim_template(const Json& object);
std::vector<ClaimRef> decode_claim_refs(const Json& pod, const std::string& namespace_name);

// `namespace/name`. An object from a file may have no namespace, which is then `default`.
std::string claim_key(const std::string& namespace_name, const std::string& name);

}  // namespace rayberth
