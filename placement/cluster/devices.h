#pragma once

#include <unordered_map>
#include <variant>

#include "placement/cluster/device_pools.h"
#include "placement/cluster/kind.h"
#include "placement/workload/pod.h"

namespace rayberth {

// The last is a ResourceClaimTemplate.
using DeviceObject = std::variant<DeviceSlice, DeviceClass, DeviceTaintRule, DeviceClaim, DeviceRequests>;

// These take an object of a kind for which is_of_devices() holds, and throw BadValue.
DeviceObject decode_device_object(Kind kind, const Json& object);
std::string device_object_key(Kind kind, const Json& object);

// Makes each node's devices a part of its room, and each claim a part of its pod's request.
class Devices {
 public:
  // What may count differently since the last call of take_changes().
  struct Changes {
    std::set<std::string> nodes;
    std::set<std::string> pods;
    std::set<std::string> claims;
  };

  // Allocated devices that are in no pod's request.
  struct Unborne {
    std::string node_name;
    Amounts amounts;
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

  std::shared_ptr<const DeviceInventory> inventory_of(const Node& node) const {
    return pools_.inventory_of(node);
  }
  // The cards of which a part or a share is allocated. They are in use, though no pod has them whole.
  Amounts split_cards(const DeviceInventory& inventory) const;
  // Of a pod in Changes. Nothing if it has gone since.
  std::optional<PodShape> shape_of(const std::string& uid) const;
  // `pod` is as it was decoded.
  PodShape counted(PodShape pending, const std::vector<ClaimRef>& claims) const {
    return counted(std::move(pending), claims, "");
  }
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
  void put_rule(const std::string& name, const DeviceTaintRule* rule);
  void put_claim(const std::string& key, const DeviceClaim* claim);
  void put_template(const std::string& key, const DeviceRequests* requests);
  void touch_slice(const DeviceSlice& slice);
  void touch_claim(const std::string& key);
  void touch_claims_of(const std::string& uid);

  // `bound_uid` is empty for a pod that is pending.
  PodShape counted(PodShape pod, const std::vector<ClaimRef>& claims, const std::string& bound_uid) const;
  void count_claim(const ClaimRef& ref, bool is_bound, PodShape& pod, DeviceUse& use) const;
  void count_extended_resources(const std::string& bound_uid, PodShape& pod, DeviceUse& use) const;
  void add_requests(const DeviceRequests& spec, Scheduling& scheduling, DeviceUse& use) const;
  // Returns their node.
  std::string add_held(const DeviceClaim& claim, DeviceUse& use) const;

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
