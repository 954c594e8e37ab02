#include "advisor/devices.h"

#include "labels/annotations.h"

namespace rayberth {
namespace {

// Of a container's limits, and of its claims. Later ones are not read.
constexpr size_t kMostDevices = 16;

struct Family {
  std::string_view glob;
  std::string_view resource;
  int64_t units;  // Of Ray's, for one of Kubernetes'. 0 where the amount is a share of one device.
  bool is_exact;
};

// The first match counts. Ray's accelerator managers give the names on the right.
constexpr auto kFamilies = std::to_array<Family>({
    {"*gpu", "GPU", 1, true},
    {"nvidia.com/gpu.shared", "GPU", 1, true},
    {"nvidia.com/mig-*", "GPU", 1, true},
    {"gpu.intel.com/i915", "GPU", 1, true},
    {"gpu.intel.com/xe", "GPU", 1, true},
    {"*gpu-number", "GPU", 1, true},
    {"*gpu-count", "GPU", 1, true},
    {"deviceclass.resource.kubernetes.io/gpu.*", "GPU", 1, true},
    {"*gpu*mem*", "GPU", 0, false},
    {"*gpu*core*", "GPU", 0, false},
    {"*gpu*", "GPU", 1, false},
    {"*cuda*", "GPU", 0, false},
    {"*mig.nvidia.com", "GPU", 1, true},
    {"google.com/tpu", "TPU", 1, true},
    {"*tpu*.google.com*", "TPU", 1, true},
    {"aws.amazon.com/neuroncore", "neuron_cores", 1, true},
    {"*neuron*", "neuron_cores", 2, false},
    {"habana.ai/*", "HPU", 1, true},
    {"*gaudi*", "HPU", 1, true},
    {"huawei.com/ascend*-*", "NPU", 0, false},
    {"huawei.com/ascend*", "NPU", 1, true},
    {"huawei.com/npu", "NPU", 1, true},
    {"rebellions.ai/*", "RBLN", 1, true},
});

// Words in the names of devices that run no task. The first kind can stand beside the word `gpu`.
constexpr auto kFabricWords =
    std::to_array<std::string_view>({"imex", "channel", "domain", "computedomain", "rdma"});
constexpr auto kPlumbingWords = std::to_array<std::string_view>(
    {"cni",       "cpu",   "dranet",     "efa",        "erdma", "eni",     "fuse",      "hca",    "hostdev",
     "hugepages", "ib",    "infiniband", "kubevirt",   "kvm",   "license", "mellanox",  "memory", "mlnx",
     "mlnxnics",  "net",   "network",    "networking", "nic",   "nics",    "openshift", "roce",   "sgx",
     "smarter",   "sriov", "storage",    "tun",        "vf",    "vpc"});

bool has_word(std::string_view name, const auto& among) {
  return std::ranges::any_of(words_of(name), [&](const std::string& word) {
    return has(among, word.substr(0, word.find_last_not_of("0123456789") + 1));
  });
}

// Nothing for a device that is no accelerator.
std::optional<Device> classify(std::string_view name, int64_t amount) {
  // No pod has more whole devices of a kind, so a larger amount is in some unit of a share.
  constexpr int64_t kMostInAPod = 16;
  const std::string key = lower(name.substr(0, 320));
  if (!key.ends_with("gpu") && has_word(key, kFabricWords)) return std::nullopt;
  for (const Family& family : kFamilies) {
    if (!matches_any({std::string(family.glob)}, key)) continue;
    const bool is_share = family.units == 0 || (!family.is_exact && amount > kMostInAPod);
    return Device{std::string(name), std::string(family.resource), is_share ? 1 : amount * family.units,
                  family.is_exact};
  }
  if (has_word(key, kPlumbingWords)) return std::nullopt;
  // Their device plugins can name the resource after the model or the partition.
  const bool is_gpu = key.starts_with("nvidia.com/") || key.starts_with("amd.com/");
  return Device{std::string(name), is_gpu ? "GPU" : "", amount};
}

// A class is named after its driver, or else selects one. One that shows neither may well be of GPUs.
std::optional<Device> classify_request(const Json& request, const Neighbours& neighbours) {
  const bool is_one_of = !request["firstAvailable"].is_null();
  const Json& nested = is_one_of ? request["firstAvailable"].at(0) : request["exactly"];
  const Json& asked = nested.is_null() ? request : nested;
  std::string name = asked["deviceClassName"].str();
  for (const Json* device_class : neighbours.find("DeviceClass", name, "")) {
    for (const Json& selector : (*device_class)["spec"]["selectors"].items()) {
      std::string expression = selector["cel"]["expression"].str();
      std::ranges::replace(expression, '"', '\'');
      const Strings parts = split(expression, '\'');
      if (parts.size() > 2 && parts[0].starts_with("device.driver")) name = parts[1];
    }
  }
  const int64_t count = std::clamp<int64_t>(asked["count"].integer(1), 1, 1024);
  auto device = classify(name, count);
  if (!device) return device;
  if (device->resource == "GPU") device->count = count;
  device->is_exact =
      !is_one_of && asked["allocationMode"].str() != "All" && (device->is_exact || device->resource == "GPU");
  if (device->resource.empty() && (!name.contains('.') || name.contains("nvidia")) && !name.contains("fpga"))
    device->resource = "GPU";
  return device;
}

// `use` is the container's entry, and `claim` the pod's.
std::vector<Device> devices_of_claim(const Json& use, const Json& claim, const std::string& namespace_name,
                                     const Neighbours& neighbours) {
  const Json& source = claim["source"].is_null() ? claim : claim["source"];
  const bool is_template = source["resourceClaimName"].is_null();
  const std::string& name = source[is_template ? "resourceClaimTemplateName" : "resourceClaimName"].str();
  if (is_template && !neighbours.find("ComputeDomain", name, namespace_name).empty()) return {};
  const auto objects =
      neighbours.find(is_template ? "ResourceClaimTemplate" : "ResourceClaim", name, namespace_name);
  if (objects.empty()) {
    // Its names are all that there is to go by.
    const auto guess = classify(use["name"].str() + ' ' + name, 1);
    if (!guess) return {};
    return {{.resource = guess->resource.empty() ? "GPU" : guess->resource, .count = guess->count}};
  }
  std::vector<Device> devices;
  const Json& spec = (*objects[0])["spec"];
  for (const Json& request : (is_template ? spec["spec"] : spec)["devices"]["requests"].items()) {
    if (!use["request"].str().empty() && use["request"].str() != request["name"].str()) continue;
    if (auto device = classify_request(request, neighbours)) devices.push_back(std::move(*device));
  }
  return devices;
}

struct TpuGeneration {
  std::string_view accelerator;
  std::string_view name;
  std::string_view autoscaler_name;  // Up to kLastWithOwnTpuNames. Empty for one that it does not know.
  int64_t cores_per_chip;
};

constexpr RayVersion kLastWithOwnTpuNames{2, 54};
constexpr auto kTpuGenerations = std::to_array<TpuGeneration>({
    {"tpu-v3-device", "v3", "", 2},
    {"tpu-v3-slice", "v3", "", 2},
    {"tpu-v4-podslice", "v4", "v4", 2},
    {"tpu-v5-lite-device", "v5litepod", "v5e", 1},
    {"tpu-v5-lite-podslice", "v5litepod", "v5e", 1},
    {"tpu-v5p-slice", "v5p", "v5p", 2},
    {"tpu-v6e-slice", "v6e", "v6e", 1},
    {"tpu7x", "v7x", "", 2},
});

}  // namespace

std::vector<Device> find_devices(const RayManifest& manifest, const RayGroup& group,
                                 const Neighbours& neighbours) {
  std::vector<Device> devices;
  const Json& resources = group.container()["resources"];
  size_t read = 0;
  for (const auto& [name, value] : resources["limits"].members()) {
    const int64_t amount = whole_units(amount_of(group.limits, name));
    if (amount == 0 || !name.contains('/') || ++read > kMostDevices) continue;
    if (auto device = classify(name, amount)) devices.emplace_back(std::move(*device)).at = &value;
  }
  const Json::Array& claims = (*group.json)["template"]["spec"]["resourceClaims"].items();
  const Json::Array& uses = resources["claims"].items();
  for (size_t i = 0; i < std::min(uses.size(), kMostDevices); ++i) {
    const std::string& name = uses[i]["name"].str();
    const auto claim = std::ranges::find(
        claims, name, [](const Json& one) -> const std::string& { return one["name"].str(); });
    for (Device& device : devices_of_claim(uses[i], claim == claims.end() ? uses[i] : *claim,
                                           manifest.meta.namespace_name, neighbours)) {
      device.name = name;
      device.is_claim = true;
      device.at = &uses[i];
      devices.push_back(std::move(device));
    }
  }
  return devices;
}

bool is_gpu_name(std::string_view name) {
  return lower(name).ends_with("gpu") || (name.starts_with("nvidia.com/mig-") && name.ends_with("gb")) ||
         name.starts_with("deviceclass.resource.kubernetes.io/gpu.");
}

GpuAccess other_gpu_access(const RayGroup& group) {
  for (const auto& annotation : group.pod.meta.annotations) {
    const std::string key = lower(annotation.first);
    if (!key.contains(kUserPrefix) && (key.contains("gpu") || key.starts_with("tensor-fusion.ai/")))
      return GpuAccess::kShare;
  }
  for (const EnvVar& variable : group.pod.containers[0].env) {
    if (!variable.name.ends_with("_VISIBLE_DEVICES")) continue;
    if (variable.value == "all") return GpuAccess::kHost;
    const bool names_none = !variable.indirect && has(std::array{"", "void", "none", "-1"}, variable.value);
    return names_none ? GpuAccess::kBlocked : GpuAccess::kShare;
  }
  const bool sees_host = (*group.json)["template"]["spec"]["runtimeClassName"].str().contains("nvidia") ||
                         group.container()["securityContext"]["privileged"].boolean();
  return sees_host ? GpuAccess::kHost : GpuAccess::kNone;
}

std::string sign_of_gpu_nodes(const RayGroup& group, const NodeLabelKeys& keys) {
  for (const Term& term : group.pod.constraint.terms) {
    for (const Requirement& requirement : term) {
      const std::string& key = requirement.key;
      const bool about_gpus = (has(keys.gpu_product, key) && !key.contains("tpu")) ||
                              has(keys.gpu_memory, key) || key.starts_with("nvidia.com/gpu") ||
                              key.ends_with("/accelerator");
      if (about_gpus && !requirement.admits(nullptr) && requirement.values != Strings{"false"})
        return "it selects " + key;
    }
  }
  for (const char* key : {"rayberth.io/gpu-model", "rayberth.io/gpu-memory"}) {
    if (group.pod.meta.annotations.contains(key)) return fmt::format("it sets {}", key);
  }
  const auto tolerated = std::ranges::find_if(group.pod.tolerations, is_gpu_name, &Toleration::key);
  return tolerated == group.pod.tolerations.end() ? "" : "it tolerates " + tolerated->key;
}

std::optional<TpuSlice> find_tpu_slice(const RayGroup& group) {
  const Json& selector = (*group.json)["template"]["spec"]["nodeSelector"];
  TpuSlice slice;
  slice.accelerator = selector["cloud.google.com/gke-tpu-accelerator"].str();
  slice.topology = selector["cloud.google.com/gke-tpu-topology"].str();
  if (slice.accelerator.empty() || slice.topology.empty()) return std::nullopt;
  int64_t chips = 1;
  for (const std::string& side : split(slice.topology, 'x'))
    chips =
        std::min<int64_t>(chips * std::clamp<int64_t>(parse_integer(side).value_or(0), 0, 1024), INT32_MAX);
  const auto* generation = std::ranges::find(kTpuGenerations, slice.accelerator, &TpuGeneration::accelerator);
  const bool is_later = !group.version || *group.version > kLastWithOwnTpuNames;
  if (generation == kTpuGenerations.end() || chips == 0) {
    if (is_later && chips > 0) return std::nullopt;  // It may be newer than our table.
    return slice;
  }
  const auto named = [&](std::string_view name) {
    return name.empty() ? "" : fmt::format("{}-{}", name, chips * generation->cores_per_chip);
  };
  slice.type = named(generation->name);
  slice.autoscaler_type = named(is_later ? generation->name : generation->autoscaler_name);
  return slice;
}

Strings words_of(std::string_view name) {
  std::string spaced = lower(name.substr(0, 320));
  std::ranges::replace_if(spaced, [](char c) { return !is_alphanumeric(c); }, ',');
  return split(spaced, ',');
}

}  // namespace rayberth
