#include "placement/cluster/devices.h"

#include <ranges>

#include "placement/workload/index.h"

namespace rayberth {

DeviceObject decode_device_object(Kind kind, const Json& object) {
  if (kind == Kind::kDeviceSlice) return decode_device_slice(object);
  if (kind == Kind::kDeviceClass) return decode_device_class(object);
  if (kind == Kind::kDeviceClaim) return decode_device_claim(object);
  return decode_claim_template(object);
}

std::string device_object_key(Kind kind, const Json& object) {
  const Json& metadata = object["metadata"];
  const std::string& name = metadata["name"].str();
  return kind == Kind::kDeviceSlice || kind == Kind::kDeviceClass
             ? name
             : claim_key(metadata["namespace"].str(), name);
}

void Devices::put(const std::string& key, const DeviceObject& object) {
  if (const auto* slice = std::get_if<DeviceSlice>(&object)) put_slice(key, slice);
  if (const auto* device_class = std::get_if<DeviceClass>(&object)) put_class(key, device_class);
  if (const auto* claim = std::get_if<DeviceClaim>(&object)) put_claim(key, claim);
  if (const auto* requests = std::get_if<DeviceRequests>(&object)) put_template(key, requests);
}

void Devices::erase(Kind kind, const std::string& key) {
  if (kind == Kind::kDeviceSlice) put_slice(key, nullptr);
  if (kind == Kind::kDeviceClass) put_class(key, nullptr);
  if (kind == Kind::kDeviceClaim) put_claim(key, nullptr);
  if (kind == Kind::kClaimTemplate) put_template(key, nullptr);
}

Strings Devices::keys(Kind kind) const {
  if (kind == Kind::kDeviceSlice) return keys_of(pools_.slices());
  if (kind == Kind::kDeviceClass) return keys_of(pools_.classes());
  return kind == Kind::kDeviceClaim ? keys_of(claims_) : keys_of(templates_);
}

void Devices::touch_claim(const std::string& key) {
  changes_.claims.insert(key);
  const std::set<std::string>& users = entry_of(users_of_, key);
  changes_.pods.insert(users.begin(), users.end());
}

void Devices::touch_slice(const DeviceSlice& slice) {
  if (!slice.node_name.empty()) changes_.nodes.insert(slice.node_name);
  for (const std::string& key : entry_of(claims_in_, DevicePools::pool_key(slice))) touch_claim(key);
}

void Devices::put_slice(const std::string& name, const DeviceSlice* slice) {
  if (const auto old = pools_.slices().find(name); old != pools_.slices().end()) {
    if (slice != nullptr && old->second == *slice) return;
    touch_slice(old->second);
  }
  if (slice != nullptr) touch_slice(*slice);
  recounts_all_ |= pools_.put_slice(name, slice);
}

void Devices::put_class(const std::string& name, const DeviceClass* device_class) {
  if (!pools_.put_class(name, device_class)) return;
  recounts_all_ = true;
  for (const auto& entry : pools_.slices()) touch_slice(entry.second);
}

void Devices::put_claim(const std::string& key, const DeviceClaim* claim) {
  const auto touch_nodes = [&](const AllocatedDevice& device) {
    for (const DeviceSlice* slice : pools_.slices_of(DevicePools::pool_key(device))) {
      if (!slice->node_name.empty()) changes_.nodes.insert(slice->node_name);
    }
  };
  if (const auto old = claims_.find(key); old != claims_.end()) {
    if (claim != nullptr && old->second == *claim) return;
    unindex(claims_of_, old->second.owner_uid, key);
    for (const AllocatedDevice& device : old->second.devices) {
      unindex(claims_in_, DevicePools::pool_key(device), key);
      touch_nodes(device);
    }
    claims_.erase(old);
  }
  touch_claim(key);
  if (claim == nullptr) return;
  claims_.emplace(key, *claim);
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

bool Devices::concerns(const PodNeeds& pod) const {
  return !pod.claims.empty() || std::ranges::any_of(pod.request.others, [&](const Amounts::Other& other) {
    return pools_.is_alias(other.name);
  });
}

bool Devices::supplies(const Amounts& request) const {
  return std::ranges::any_of(request.others,
                             [&](const Amounts::Other& other) { return pools_.supplies(other.name); });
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
  shape = counted(shape, pod.claims, user.is_bound);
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

NodeDevices Devices::on_node(const std::string& name) const {
  std::vector<const AllocatedDevice*> taken;
  for (const DeviceSlice* slice : pools_.slices_on(name)) {
    for (const std::string& key : entry_of(claims_in_, DevicePools::pool_key(*slice))) {
      for (const AllocatedDevice& device : claims_.at(key).devices) taken.push_back(&device);
    }
  }
  return pools_.on_node(name, taken);
}

std::optional<PodShape> Devices::shape_of(const std::string& uid) const {
  const auto user = users_.find(uid);
  if (user == users_.end()) return std::nullopt;
  return counted(user->second.decoded, user->second.claims, user->second.is_bound);
}

void Devices::count_claim(const ClaimRef& ref, bool is_bound, PodShape& pod) const {
  const auto found = claims_.find(ref.claim);
  const DeviceClaim* claim = found == claims_.end() ? nullptr : &found->second;
  if (claim != nullptr) {
    for (Term& term : pod.eligibility.constraint.terms)
      term.insert(term.end(), claim->nodes.begin(), claim->nodes.end());
  }
  if (entry_of(users_of_, ref.claim).size() > 1) {
    pod.scheduling.is_choosy |= claim == nullptr || !claim->allocated;
    return;
  }
  // A pending pod's request stays as it was assumed, though kube-scheduler allocates before it binds.
  if (is_bound && claim != nullptr && claim->allocated)
    return pod.request.add(pools_.holding(claim->devices).amounts);
  const auto pattern = templates_.find(ref.claim_template);
  if (claim == nullptr && pattern == templates_.end()) {
    pod.scheduling.has_claims = true;
    return;
  }
  for (const DeviceRequest& request : claim != nullptr ? claim->requests : pattern->second) {
    const DevicePools::Count count = pools_.count(request);
    pod.request.add(count.amounts);
    pod.scheduling.has_claims |= !count.is_known;
    pod.scheduling.one_per_node |= request.may_take_more;
    pod.scheduling.is_choosy |= count.is_choosy;
  }
}

PodShape Devices::counted(PodShape pod, const std::vector<ClaimRef>& claims, bool is_bound) const {
  pools_.resolve_aliases(pod.request);
  pod.scheduling.has_claims = false;
  for (const ClaimRef& ref : claims) count_claim(ref, is_bound, pod);
  return pod;
}

std::optional<Devices::Unborne> Devices::unborne(const std::string& key) const {
  const auto claim = claims_.find(key);
  const size_t users = entry_of(users_of_, key).size();
  if (claim == claims_.end() || users == 1) return std::nullopt;
  Unborne devices{pools_.holding(claim->second.devices), users > 1, claim->second.owner_uid};
  return devices.node_name.empty() ? std::nullopt : std::optional(std::move(devices));
}

}  // namespace rayberth
