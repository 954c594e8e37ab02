#include "kube/api/devices.h"

#include <ranges>

#include "kube/api/meta.h"
#include "kube/api/quantity.h"

namespace rayberth {
namespace {

constexpr int64_t kMostDevices = 1 << 20;
constexpr size_t kMostClaims = 256;

// A name may be given with its driver as the domain.
const Json& entry_of(const Json& map, const std::string& driver, std::string_view name) {
  return map[name].is_null() ? map[fmt::format("{}/{}", driver, name)] : map[name];
}

SliceDevice decode_device(const Json& source, const std::string& driver) {
  const Json& body = source["basic"].is_null() ? source : source["basic"];  // As v1beta1 has it.
  SliceDevice device;
  device.name = source["name"].str();
  device.type = entry_of(body["attributes"], driver, "type")["string"].str();
  device.product = entry_of(body["attributes"], driver, "productName")["string"].str();
  if (const Json& memory = entry_of(body["capacity"], driver, "memory")["value"]; !memory.is_null())
    device.memory_mib = whole_units(decode_quantity(memory)) >> 20;
  for (const Json& use : body["consumesCounters"].items())
    device.counter_sets.push_back(use["counterSet"].str());
  device.tainted = std::ranges::any_of(body["taints"].items(), [](const Json& taint) {
    return taint["effect"].str() == "NoSchedule" || taint["effect"].str() == "NoExecute";
  });
  return device;
}

// `test` has no spaces or brackets left, and single quotes.
void read_test(std::string_view test, DeviceFilter& filter) {
  const size_t sign = test.find("=='");
  const std::string_view field = test.substr(0, sign);
  const std::string_view value = sign == std::string_view::npos ? "" : test.substr(sign + 3);
  const bool is_plain = !value.empty() && value.find('\'') == value.size() - 1;
  if (is_plain && field == "device.driver") {
    filter.driver = value.substr(0, value.size() - 1);
  } else if (is_plain && field.starts_with("device.attributes[") &&
             (field.ends_with("].type") || field.ends_with("]['type']"))) {
    filter.type = value.substr(0, value.size() - 1);
  } else {
    filter.has_more = true;
  }
}

DeviceFilter decode_filter(const Json& selectors) {
  DeviceFilter filter;
  for (const Json& selector : selectors.items()) {
    std::string text = selector["cel"]["expression"].str();
    std::erase_if(text, [](char c) { return std::string_view(" \t\r\n").contains(c); });
    std::ranges::replace(text, '"', '\'');
    // What stands in a negation or beside an alternative says nothing for certain.
    int depth = 0;
    std::string outer;
    for (const char c : text) {
      depth += c == '(' ? 1 : 0;
      if (depth == 0) outer.push_back(c);
      depth -= c == ')' ? 1 : 0;
    }
    const bool is_simple = text.find_first_of("|?!") == std::string::npos;
    if (is_simple) std::erase_if(outer = text, [](char c) { return c == '(' || c == ')'; });
    filter.has_more |= !is_simple;
    if (outer.find_first_of("|?") != std::string::npos) continue;
    for (const auto test : std::views::split(outer, std::string_view("&&")))
      read_test({test.begin(), test.end()}, filter);
  }
  return filter;
}

DeviceRequest decode_exact_request(const Json& source) {
  DeviceRequest request;
  // A share of a device is no device.
  if (source["capacity"].is_null()) request.class_name = source["deviceClassName"].str();
  request.filter = decode_filter(source["selectors"]);
  request.may_take_more = source["allocationMode"].str() == "All";
  request.count =
      request.may_take_more ? 0 : std::clamp<int64_t>(source["count"].integer(1), 1, kMostDevices);
  return request;
}

DeviceRequest least_of(const Json::Array& alternatives) {
  DeviceRequest least = decode_exact_request(alternatives.front());
  for (const Json& source : alternatives) {
    const DeviceRequest other = decode_exact_request(source);
    if (other.class_name != least.class_name || other.filter.type != least.filter.type)
      least.class_name.clear();
    least.filter.has_more |= other.filter.has_more;
    least.may_take_more |= other.count != least.count;
    least.count = std::min(least.count, other.count);
  }
  return least;
}

DeviceRequests decode_requests(const Json& spec) {
  DeviceRequests requests;
  for (const Json& source : spec["devices"]["requests"].items()) {
    const Json& exact = source["exactly"].is_null() ? source : source["exactly"];
    if (exact["adminAccess"].boolean()) continue;  // That takes a device from nobody.
    const Json::Array& alternatives = source["firstAvailable"].items();
    requests.push_back(alternatives.empty() ? decode_exact_request(exact) : least_of(alternatives));
    requests.back().filter.has_more |= !spec["devices"]["constraints"].items().empty();
  }
  return requests;
}

}  // namespace

std::string claim_key(const std::string& namespace_name, const std::string& name) {
  return name.empty() ? "" : fmt::format("{}/{}", namespace_name.empty() ? "default" : namespace_name, name);
}

DeviceSlice decode_device_slice(const Json& object) {
  const Json& spec = object["spec"];
  DeviceSlice slice;
  slice.driver = spec["driver"].str();
  slice.pool = spec["pool"]["name"].str();
  slice.generation = spec["pool"]["generation"].integer();
  slice.node_name = spec["nodeName"].str();
  for (const Json& device : spec["devices"].items())
    slice.devices.push_back(decode_device(device, slice.driver));
  return slice;
}

DeviceClass decode_device_class(const Json& object) {
  DeviceClass result;
  result.filter = decode_filter(object["spec"]["selectors"]);
  result.extended_resource = object["spec"]["extendedResourceName"].str();
  return result;
}

DeviceClaim decode_device_claim(const Json& object) {
  const Json& allocation = object["status"]["allocation"];
  DeviceClaim claim;
  claim.requests = decode_requests(object["spec"]);
  if (const Owner owner = decode_meta(object).controller; owner.kind == "Pod") claim.owner_uid = owner.uid;
  claim.allocated = !allocation.is_null();
  for (const Json& result : allocation["devices"]["results"].items()) {
    if (result["adminAccess"].boolean()) continue;
    AllocatedDevice& device = claim.devices.emplace_back();
    device.driver = result["driver"].str();
    device.pool = result["pool"].str();
    device.name = result["device"].str();
    device.shared = !result["shareID"].is_null();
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
