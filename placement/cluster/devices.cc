#include "placement/cluster/devices.h"

#include <ranges>

#include "placement/workload/index.h"

namespace rayberth {

DeviceObject decode_device_object(Kind kind, const Json& object) {
  if (kind == Kind::kDeviceSlice) return decode_device_slice(object);
  if (kind == Kind::kDeviceClass) return decode_device_class(object);
  if (kind == Kind::kDeviceTaintRule) return decode_device_taint_rule(object);
  if (kind == Kind::kDeviceClaim) return decode_device_claim(object);
  return decode_claim_template(object);
}

std::string device_object_key(Kind kind, const Json& object) {
  const Json& metadata = object["metadata"];
  const std::string& name = metadata["name"].str();
  return kind < Kind::kDeviceClaim ? name : claim_key(metadata["namespace"].str(), name);
}

void Devices::put(const std::string& key, const DeviceObject& object) {
  if (const auto* slice = std::get_if<DeviceSlice>(&object)) put_slice(key, slice);
  if (const auto* device_class = std::get_if<DeviceClass>(&object)) put_class(key, device_class);
  if (const auto* rule = std::get_if<DeviceTaintRule>(&object)) put_rule(key, rule);
  if (const auto* claim = std::get_if<DeviceClaim>(&object)) put_claim(key, claim);
  if (const auto* requests = std::get_if<DeviceRequests>(&object)) put_template(key, requests);
}

void Devices::erase(Kind kind, const std::string& key) {
  if (kind == Kind::kDeviceSlice) put_slice(key, nullptr);
  if (kind == Kind::kDeviceClass) put_class(key, nullptr);
  if (kind == Kind::kDeviceTaintRule) put_rule(key, nullptr);
  if (kind == Kind::kDeviceClaim) put_claim(key, nullptr);
  if (kind == Kind::kClaimTemplate) put_template(key, nullptr);
}

Strings Devices::keys(Kind kind) const {
  if (kind == Kind::kDeviceSlice) return keys_of(pools_.slices());
  if (kind == Kind::kDeviceClass) return keys_of(pools_.classes());
  if (kind == Kind::kDeviceTaintRule) return keys_of(pools_.rules());
  return kind == Kind::kDeviceClaim ? keys_of(claims_) : keys_of(templates_);
}

void Devices::touch_claim(const std::string& key) {
  changes_.claims.insert(key);
  const std::set<std::string>& users = entry_of(users_of_, key);
  changes_.pods.insert(users.begin(), users.end());
  if (const DeviceClaim* claim = find_in(claims_, key); claim != nullptr && claim->is_for_extended_resources)
    changes_.pods.insert(claim->owner_uid);
}

void Devices::touch_slice(const DeviceSlice& slice) {
  const auto touch_nodes = [&](const DeviceSlice& one) {
    for (const SliceDevice& device : one.devices) changes_.nodes.insert(device.node_name);
  };
  touch_nodes(slice);
  // Its generation and its counters bear on the whole pool.
  for (const auto& other : pools_.slices_of(DevicePools::pool_key(slice))) touch_nodes(*other);
  for (const std::string& key : entry_of(claims_in_, DevicePools::pool_key(slice))) touch_claim(key);
}

void Devices::put_slice(const std::string& name, const DeviceSlice* slice) {
  const std::shared_ptr<const DeviceSlice> before =
      pools_.slices().contains(name) ? pools_.slices().at(name) : nullptr;
  if (before && slice != nullptr && *before == *slice) return;
  if (slice != nullptr) touch_slice(*slice);
  recounts_all_ |= pools_.put_slice(name, slice);
  // An older generation may count again.
  if (before) touch_slice(*before);
}

void Devices::put_class(const std::string& name, const DeviceClass* device_class) {
  const ServingClasses before = pools_.serving_classes();
  recounts_all_ |= pools_.put_class(name, device_class);
  if (pools_.serving_classes() == before) return;
  for (const auto& entry : pools_.slices()) touch_slice(*entry.second);
}

void Devices::put_rule(const std::string& name, const DeviceTaintRule* rule) {
  const DeviceTaintRule* known = find_in(pools_.rules(), name);
  const std::optional<std::string> old_pool = known == nullptr ? std::nullopt : std::optional(known->pool);
  if (!pools_.put_rule(name, rule)) return;
  for (const auto& [slice_name, slice] : pools_.slices()) {
    const auto covers = [&](const std::string& pool) { return pool.empty() || pool == slice->pool; };
    if ((old_pool && covers(*old_pool)) || (rule != nullptr && covers(rule->pool))) touch_slice(*slice);
  }
}

void Devices::put_claim(const std::string& key, const DeviceClaim* claim) {
  const auto touch_nodes = [&](const AllocatedDevice& device) {
    if (DevicePools::Place place = pools_.place_of(device); place.is_part)
      changes_.nodes.insert(std::move(place.node_name));
  };
  if (const auto old = claims_.find(key); old != claims_.end()) {
    if (claim != nullptr && old->second == *claim) return;
    unindex(claims_of_, old->second.owner_uid, key);
    for (const AllocatedDevice& device : old->second.devices) {
      unindex(claims_in_, DevicePools::pool_key(device), key);
      touch_nodes(device);
    }
    touch_claim(key);
    claims_.erase(old);
  }
  if (claim == nullptr) return;
  claims_.emplace(key, *claim);
  touch_claim(key);
  if (!claim->owner_uid.empty()) claims_of_[claim->owner_uid].insert(key);
  for (const AllocatedDevice& device : claim->devices) {
    claims_in_[DevicePools::pool_key(device)].insert(key);
    touch_nodes(device);
  }
}

void Devices::put_template(const std::string& key, const DeviceRequests* requests) {
  const auto old = templates_.extract(key);
  if (requests != nullptr) templates_.emplace(key, *requests);
  if (old && requests != nullptr && old.mapped() == *requests) return;
  for (const auto& [uid, user] : users_) {
    if (std::ranges::count(user.claims, key, &ClaimRef::claim_template) > 0) changes_.pods.insert(uid);
  }
}

void Devices::touch_claims_of(const std::string& uid) {
  const std::set<std::string>& owned = entry_of(claims_of_, uid);
  changes_.claims.insert(owned.begin(), owned.end());
}

void Devices::put_pod(PodNeeds& pod) {
  if (!concerns(pod)) return touch_claims_of(pod.uid);
  if (const auto old = users_.find(pod.uid); old == users_.end() || old->second.claims != pod.claims) {
    erase_pod(pod.uid);
    for (const ClaimRef& ref : pod.claims) {
      if (ref.claim.empty()) continue;
      // To its users, a claim changes only when it gets a second.
      if (entry_of(users_of_, ref.claim).size() < 2) touch_claim(ref.claim);
      users_of_[ref.claim].insert(pod.uid);
    }
  }
  User& user = users_[pod.uid];
  user.claims = pod.claims;
  user.is_bound = !pod.node_name.empty();
  PodShape& shape = pod;
  user.decoded = user.is_bound ? PodShape() : shape;
  user.decoded.request = pod.request;
  shape = counted(shape, pod.claims, user.is_bound ? pod.uid : "");
}

void Devices::erase_pod(const std::string& uid) {
  touch_claims_of(uid);
  const auto user = users_.extract(uid);
  if (!user) return;
  for (const ClaimRef& ref : user.mapped().claims) {
    unindex(users_of_, ref.claim, uid);
    if (!ref.claim.empty() && entry_of(users_of_, ref.claim).size() < 2) touch_claim(ref.claim);
  }
}

Devices::Changes Devices::take_changes() {
  if (std::exchange(recounts_all_, false))
    std::ranges::copy(std::views::keys(users_), std::inserter(changes_.pods, changes_.pods.end()));
  return std::exchange(changes_, {});
}

}  // namespace rayberth
