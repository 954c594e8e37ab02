#pragma once

#include <unordered_map>
#include <variant>

#include "placement/cluster/device_pools.h"
#include "placement/cluster/kind.h"
#include "placement/workload/pod.h"

namespace rayberth {

// A ResourceSlice, DeviceClass, ResourceClaim or ResourceClaimTemplate.
using DeviceObject = std::variant<DeviceSlice, DeviceClass, DeviceClaim, DeviceRequests>;

// These take an object of a kind for which is_of_devices() holds, and throw BadValue.
DeviceObject decode_device_object(Kind kind, const Json& object);
std::string device_object_key(Kind kind, const Json& object);

// Tells Dynamic Resource Allocation in the words of device plugins: devices are resources of their node, and
// a claim is a part of its pod's request. kube-scheduler allocates the devices; this only counts them.
class Devices {
 public:
  // What may count differently since the last call of take_changes().
  struct Changes {
    std::set<std::string> nodes;
    std::set<std::string> pods;
    std::set<std::string> claims;
  };

  // Allocated devices that are in no pod's request.
  struct Unborne : DevicePools::Holding {
    bool is_shared = false;  // Otherwise no pod uses them, unless it is the one that owns the claim.
    std::string owner_uid;
  };

  // `gpu_resources` must outlive it.
  explicit Devices(const Strings& gpu_resources) : pools_(gpu_resources) {}

  void put(const std::string& key, const DeviceObject& object);
  void erase(Kind kind, const std::string& key);
  Strings keys(Kind kind) const;

  // Notes whose claims the pod uses, and counts them into it.
  void put_pod(PodNeeds& pod);
  void erase_pod(const std::string& uid);

  bool has_changes() const {
    return recounts_all_ || !changes_.nodes.empty() || !changes_.pods.empty() || !changes_.claims.empty();
  }
  Changes take_changes();

  NodeDevices on_node(const std::string& name) const;
  // Of a pod in Changes. Nothing if it has gone since.
  std::optional<PodShape> shape_of(const std::string& uid) const;
  // `pod` is as it was decoded.
  PodShape counted(PodShape pod, const std::vector<ClaimRef>& claims, bool is_bound) const;
  std::optional<Unborne> unborne(const std::string& key) const;

  bool concerns(const PodNeeds& pod) const;
  // Whether some node has a part of the request from a slice.
  bool supplies(const Amounts& request) const;

 private:
  using Index = std::unordered_map<std::string, std::set<std::string>>;

  struct User {
    PodShape decoded;  // Of a bound pod, only the request.
    std::vector<ClaimRef> claims;
    bool is_bound = false;
  };

  void put_slice(const std::string& name, const DeviceSlice* slice);
  void put_class(const std::string& name, const DeviceClass* device_class);
  void put_claim(const std::string& key, const DeviceClaim* claim);
  void put_template(const std::string& key, const DeviceRequests* requests);
  void touch_slice(const DeviceSlice& slice);
  void touch_claim(const std::string& key);
  void touch_claims_of(const std::string& uid);
  void count_claim(const ClaimRef& ref, bool is_bound, PodShape& pod) const;

  DevicePools pools_;
  std::unordered_map<std::string, DeviceClaim> claims_;
  std::unordered_map<std::string, DeviceRequests> templates_;
  std::unordered_map<std::string, User> users_;  // By UID.
  Index users_of_;                               // By claim.
  Index claims_in_;                              // By pool.
  Index claims_of_;                              // By the UID of the pod that owns them.

  Changes changes_;
  bool recounts_all_ = false;
};

}  // namespace rayberth
