#include "kube/api/devices.h"

#include "kube/api/meta.h"

namespace rayberth {
namespace {

constexpr int64_t kMostDevices = 1 << 20;
constexpr size_t kMostClaims = 256;
constexpr size_t kLongestList = 32;

std::string decode_attribute(const Json& source) {
  const auto typed = [](AttributeType type, const std::string& text) {
    return static_cast<char>(type) + text;
  };
  if (!source["string"].is_null()) return typed(AttributeType::kString, source["string"].str());
  if (!source["int"].is_null()) return typed(AttributeType::kInt, std::to_string(source["int"].integer()));
  if (!source["bool"].is_null())
    return typed(AttributeType::kBool, source["bool"].boolean() ? "true" : "false");
  if (!source["version"].is_null()) return typed(AttributeType::kVersion, source["version"].str());
  return typed(AttributeType::kOther, "");
}

Capacity decode_capacity(std::string name, const Json& source) {
  const auto amount = [](const Json& value, Milli if_absent) {
    return value.is_null() ? if_absent : decode_quantity(value);
  };
  const Json& policy = source["requestPolicy"];
  const Json& range = policy["validRange"];
  const Milli value = amount(source["value"], 0);
  Capacity capacity{std::move(name),
                    value,
                    amount(policy["default"], value),
                    amount(range["min"], 0),
                    amount(range["max"], value),
                    amount(range["step"], 0)};
  for (const Json& choice : policy["validValues"].items())
    capacity.choices.push_back(decode_quantity(choice));
  std::ranges::sort(capacity.choices);
  return capacity;
}

Counters decode_counters(const Json& sets, std::string_view name_key) {
  Counters counters;
  for (const Json& set : sets.items()) {
    for (const auto& [name, counter] : set["counters"].members())
      counters[set[name_key].str() + '/' + name] = decode_quantity(counter["value"]);
  }
  return counters;
}

bool keeps_requests_off(const Taint& taint) {
  return taint.effect == "NoSchedule" || taint.effect == "NoExecute";
}

SliceDevice decode_device(const Json& source, const Json& slice) {
  const std::string& driver = slice["driver"].str();
  const Json& body = source["basic"].is_null() ? source : source["basic"];  // As v1beta1 has it.
  SliceDevice device;
  device.name = source["name"].str();
  device.node_name = (slice["nodeName"].is_null() ? body : slice)["nodeName"].str();
  StringMap attributes;
  for (const auto& [name, value] : body["attributes"].members())
    attributes.emplace(qualified_name(driver, name), decode_attribute(value));
  device.attributes = attributes;
  for (const auto& [name, value] : body["capacity"].members())
    device.capacities.push_back(decode_capacity(qualified_name(driver, name), value));
  device.counters = decode_counters(body["consumesCounters"], "counterSet");
  std::ranges::transform(body["taints"].items(), std::back_inserter(device.taints), decode_taint);
  std::erase_if(device.taints, [](const Taint& taint) { return !keeps_requests_off(taint); });
  device.is_shareable = body["allowMultipleAllocations"].boolean();
  return device;
}

Strings decode_selectors(const Json& selectors) {
  Strings expressions;
  for (const Json& selector : selectors.items()) expressions.push_back(selector["cel"]["expression"].str());
  return expressions;
}

// A constraint covers it under either of the names.
DeviceOption decode_option(const Json& source, const Json& constraints, const Strings& names) {
  DeviceOption option;
  option.class_name = source["deviceClassName"].str();
  option.selectors = decode_selectors(source["selectors"]);
  option.count = source["allocationMode"].str() == "All"
                     ? 0
                     : std::clamp<int64_t>(source["count"].integer(1), 1, kMostDevices);
  option.is_admin = source["adminAccess"].boolean();
  option.tolerations = decode_tolerations(source["tolerations"]);
  option.capacities = decode_resources(source["capacity"]["requests"]);
  for (size_t i = 0; i < constraints.items().size(); ++i) {
    const Strings covered = constraints.at(i)["requests"].strings();
    if (covered.empty() || std::ranges::find_first_of(covered, names) != covered.end())
      option.constraints.push_back(i);
  }
  return option;
}

DeviceRequests decode_requests(const Json& spec) {
  const auto items_of = [](const Json& list) -> const Json::Array& {
    if (list.items().size() > kLongestList) list.reject(fmt::format("more than {} items", kLongestList));
    return list.items();
  };
  const Json& constraints = spec["devices"]["constraints"];
  DeviceRequests result;
  for (const Json& constraint : items_of(constraints)) {
    const bool is_distinct = constraint["matchAttribute"].is_null();
    result.constraints.emplace_back(constraint[is_distinct ? "distinctAttribute" : "matchAttribute"].str(),
                                    is_distinct);
  }
  for (const Json& source : items_of(spec["devices"]["requests"])) {
    const std::string& name = source["name"].str();
    std::vector<DeviceOption>& options = result.requests.emplace_back();
    for (const Json& one : items_of(source["firstAvailable"]))
      options.push_back(decode_option(one, constraints, {name, name + '/' + one["name"].str()}));
    if (options.empty())
      options.push_back(
          decode_option(source["exactly"].is_null() ? source : source["exactly"], constraints, {name}));
  }
  return result;
}

}  // namespace

std::string qualified_name(const std::string& driver, const std::string& name) {
  return name.contains('/') ? name : driver + '/' + name;
}

std::optional<Milli> Capacity::share_for(Milli asked) const {
  Milli share = std::max(asked, least);
  if (step > 0) share += (step - ((share - least) % step)) % step;
  if (!choices.empty()) {
    const auto choice = std::ranges::lower_bound(choices, asked);
    if (choice == choices.end()) return std::nullopt;
    share = *choice;
  }
  return share <= std::min(most, value) ? std::optional(share) : std::nullopt;
}

const Capacity* SliceDevice::capacity(std::string_view qualified) const {
  const auto found = std::ranges::find(capacities, qualified, &Capacity::name);
  return found == capacities.end() ? nullptr : &*found;
}

std::string_view SliceDevice::text(const std::string& driver, const char* attribute) const {
  const std::string* value = attributes.find(driver + '/' + attribute);
  return value == nullptr ? std::string_view() : std::string_view(*value).substr(1);
}

std::string claim_key(const std::string& namespace_name, const std::string& name) {
  return name.empty() ? "" : fmt::format("{}/{}", namespace_name.empty() ? "default" : namespace_name, name);
}

DeviceSlice decode_device_slice(const Json& object) {
  const Json& spec = object["spec"];
  DeviceSlice slice;
  slice.driver = spec["driver"].str();
  slice.pool = spec["pool"]["name"].str();
  slice.generation = spec["pool"]["generation"].integer();
  for (const Json& device : spec["devices"].items()) slice.devices.push_back(decode_device(device, spec));
  slice.counters = decode_counters(spec["sharedCounters"], "name");
  return slice;
}

DeviceClass decode_device_class(const Json& object) {
  return {decode_selectors(object["spec"]["selectors"]), object["spec"]["extendedResourceName"].str(),
          object["metadata"]["creationTimestamp"].str()};
}

DeviceTaintRule decode_device_taint_rule(const Json& object) {
  const Json& selector = object["spec"]["deviceSelector"];
  DeviceTaintRule rule{selector["driver"].str(), selector["pool"].str(), selector["device"].str()};
  // Up to 1.34 a rule can also select by class or by CEL. kube-scheduler alone then knows its devices.
  const bool is_by_name = selector["deviceClassName"].is_null() && selector["selectors"].is_null();
  if (Taint taint = decode_taint(object["spec"]["taint"]); is_by_name && keeps_requests_off(taint))
    rule.taint = std::move(taint);
  return rule;
}

DeviceClaim decode_device_claim(const Json& object) {
  const Json& allocation = object["status"]["allocation"];
  DeviceClaim claim;
  claim.spec = decode_requests(object["spec"]);
  if (const Owner owner = decode_meta(object).controller; owner.kind == "Pod") claim.owner_uid = owner.uid;
  claim.allocated = !allocation.is_null();
  claim.is_for_extended_resources =
      !object["metadata"]["annotations"]["resource.kubernetes.io/extended-resource-claim"].is_null();
  for (const Json& result : allocation["devices"]["results"].items()) {
    if (result["adminAccess"].boolean()) continue;
    AllocatedDevice& device =
        claim.devices.emplace_back(result["driver"].str(), result["pool"].str(), result["device"].str());
    if (!result["shareID"].is_null()) device.share = decode_resources(result["consumedCapacity"]);
  }
  if (const Json::Array& terms = allocation["nodeSelector"]["nodeSelectorTerms"].items(); terms.size() == 1)
    claim.nodes = decode_term(terms.front());
  return claim;
}

DeviceRequests decode_claim_template(const Json& object) {
  return decode_requests(object["spec"]["spec"]);
}

std::vector<ClaimRef> decode_claim_refs(const Json& pod, const std::string& namespace_name) {
  const Json& entries = pod["spec"]["resourceClaims"];
  if (entries.items().size() > kMostClaims) entries.reject(fmt::format("more than {} claims", kMostClaims));
  std::vector<ClaimRef> refs;
  for (const Json& entry : entries.items()) {
    ClaimRef ref;
    ref.claim = claim_key(namespace_name, entry["resourceClaimName"].str());
    ref.claim_template = claim_key(namespace_name, entry["resourceClaimTemplateName"].str());
    for (const Json& status : pod["status"]["resourceClaimStatuses"].items()) {
      if (ref.claim.empty() && status["name"].str() == entry["name"].str())
        ref.claim = claim_key(namespace_name, status["resourceClaimName"].str());
    }
    if (ref.claim.empty() || !has(refs, ref)) refs.push_back(std::move(ref));
  }
  return refs;
}

}  // namespace rayberth
