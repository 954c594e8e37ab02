#include "status/dumps.h"

#include "document/read.h"
#include "extender/protocol/objects.h"
#include "runtime/files.h"
#include "status/installed_config.h"

namespace rayberth {
namespace {

using Kinds = std::set<std::string, std::less<>>;

Time time_in(const Json& value) {
  return parse_timestamp(value.str()).value_or(Time());
}

// What the objects say of the dump itself.
struct Survey {
  Json::Array config_maps;
  Json::Array naming_classes;  // The DeviceClasses that back an extended resource.
  Kinds kinds;
  Kinds wanted;    // Those that the pods refer to.
  Time heartbeat;  // These two are the newest.
  Time creation;

  void note(const std::string& kind, const Json& object) {
    if (!kinds.contains(kind)) check_kind_in_dump(kind, object);
    kinds.insert(kind);
    if (kind == "Pod") return note_pod(object);
    if (kind == "RayCluster") wanted.emplace("Node");
    if (kind == "ConfigMap" && is_our_config_map(object)) config_maps.push_back(object);
    if (kind == "DeviceClass" && !decode_device_class(object).extended_resource.empty())
      naming_classes.push_back(object);
    if (kind != "Node") return;
    for (const Json& condition : object["status"]["conditions"].items())
      heartbeat = std::max(heartbeat, time_in(condition["lastHeartbeatTime"]));
  }

  void note_pod(const Json& pod) {
    creation = std::max(creation, time_in(pod["metadata"]["creationTimestamp"]));
    if (const std::string& phase = pod["status"]["phase"].str(); phase != "Succeeded" && phase != "Failed") {
      wanted.emplace("Node");
      if (!wanted.contains("RayCluster") && !pod["metadata"]["labels"]["ray.io/node-type"].is_null() &&
          decode_meta(pod).controller.kind == "RayCluster" && !decode_pod_needs(pod).workload_id.empty())
        wanted.emplace("RayCluster");
    }
    const std::vector<ClaimRef> claims = decode_claim_refs(pod, "");
    for (const ClaimRef& ref : claims)
      wanted.emplace(ref.claim.empty() ? "ResourceClaimTemplate" : "ResourceClaim");
    if (!claims.empty() || !pod["status"]["extendedResourceClaimStatus"].is_null())
      wanted.insert({"ResourceSlice", "DeviceClass"});
  }

  // A kubelet reports every five minutes, so a dump with no recent word from any is an old one.
  Time time() const {
    const Time now = std::chrono::system_clock::now();
    if (heartbeat == Time()) return now;
    const Time newest = std::max(heartbeat, creation);
    return std::chrono::abs(now - newest) > std::chrono::minutes(10) ? newest : now;
  }
};

void note_missing_kinds(const Survey& survey, Inventory& inventory) {
  for (const Resource& resource : kResources) {
    const bool is_wanted = survey.wanted.contains(resource.kind) || resource.is(Resource::kForItsPods) ||
                           (resource.is(Resource::kForTenants) && is_needed(resource, inventory.config()));
    if (is_wanted && !survey.kinds.contains(resource.kind))
      inventory.note_missing(resource, fmt::format("The dumps have no {}", resource.plural));
  }
}

// A dump's ConfigMap and DeviceClasses decide how its pods are read, and can stand after them.
class DumpReader {
 public:
  DumpReader(std::string source, std::optional<ChosenConfig> given)
      : source_(std::move(source)), given_(std::move(given)) {
    begin();
  }

  void take(const std::string& kind, const Json& object) {
    const size_t config_maps = survey_.config_maps.size();
    if (!is_repeat_) survey_.note(kind, object);
    if (!given_ && survey_.config_maps.size() > config_maps) {
      is_spoilt_ |= inventory_->revision() > 0;
      begin();
    }
    // Only pods that come after the class of an extended resource are given the devices of their claims.
    is_spoilt_ |= !is_repeat_ && kind == "DeviceClass" && !survey_.naming_classes.empty() &&
                  survey_.kinds.contains("Pod");
    if (!is_spoilt_) inventory_->put(kind, object);
  }

  // After the last object: whether all must be taken once more.
  bool starts_over() {
    if (!std::exchange(is_spoilt_, false)) return false;
    is_repeat_ = true;
    begin();
    for (const Json& device_class : survey_.naming_classes) inventory_->put("DeviceClass", device_class);
    return true;
  }

  const Survey& survey() const { return survey_; }
  std::unique_ptr<Inventory> finish() {
    note_missing_kinds(survey_, *inventory_);
    return std::move(inventory_);
  }

 private:
  void begin() {
    const ChosenConfig chosen =
        given_ ? *given_
               : installed_config(survey_.config_maps,
                                  fmt::format("the dumps have no ConfigMap {}", kConfigMapName));
    inventory_ = std::make_unique<Inventory>(chosen.config, Origin{source_, chosen.origin});
  }

  std::string source_;
  std::optional<ChosenConfig> given_;
  Survey survey_;
  std::unique_ptr<Inventory> inventory_;
  bool is_spoilt_ = false;
  bool is_repeat_ = false;
};

}  // namespace

Result<Dump> read_dumps(const SourceOptions& options, const ObjectVisitor& also) {
  const std::optional<Time> at = parse_timestamp(options.at);
  if (!at && !options.at.empty())
    return fail("--at: {} is not a time such as 2026-03-02T09:40:00Z", quote(options.at));
  std::optional<ChosenConfig> given;
  if (!options.config.empty()) {
    auto config = given_config(options.config);
    if (!config) return failure(config);
    given = std::move(*config);
  }
  Strings labels;
  Strings contents;
  for (const std::string& path : options.files) {
    const auto bytes = read_file(path);
    if (!bytes) return failure(bytes);
    labels.push_back(file_label(path));
    auto text = to_plain_text(*bytes);
    if (!text) return failure_in(labels.back(), text.error());
    contents.push_back(std::move(*text));
  }

  DumpReader reader(join(labels, ", "), std::move(given));
  const ObjectVisitor visit = [&](const std::string& kind, const Json& object) {
    reader.take(kind, object);
    if (also) also(kind, object);
  };
  do {
    for (size_t i = 0; i < contents.size(); ++i) {
      if (const auto read = visit_objects(options.files[i], contents[i], visit); !read) return failure(read);
    }
  } while (reader.starts_over());

  const Kinds& kinds = reader.survey().kinds;
  const auto is_read = [&](const Resource& resource) { return kinds.contains(resource.kind); };
  if (!kinds.empty() && std::ranges::none_of(kResources, is_read) && !kinds.contains("ConfigMap") &&
      !kinds.contains("Event"))
    return fail("there is no Node or Pod in {}; dump nodes,pods,rayclusters", join(labels, ", "));
  Dump dump;
  dump.time = at.value_or(reader.survey().time());
  dump.inventory = reader.finish();
  return dump;
}

}  // namespace rayberth
