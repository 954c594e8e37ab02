#include "advisor/ray_manifest.h"

namespace rayberth {
namespace {

StringMap decode_label_refs(const Json& references) {
  StringMap keys;
  for (const Json& reference : references.items()) {
    // The path is `metadata.labels['KEY']`, and the name defaults to that key.
    const Strings parts = split(reference["valueFrom"]["nodeRef"]["fieldPath"].str(), '\'');
    const std::string key = parts.size() == 3 ? parts[1] : "";
    keys.emplace(reference["name"].str().empty() ? key : reference["name"].str(), key);
  }
  return keys;
}

RayGroup decode_group(const RayManifest& manifest, const Json& json, Path path, bool is_head) {
  const Json& containers = json.require("template").require("spec").require("containers");
  if (containers.items().empty()) containers.reject("the list is empty");
  const Json& resources = containers.at(0)["resources"];
  RayGroup group{
      .name = is_head ? "headgroup" : json.require("groupName").str(),
      .is_head = is_head,
      .json = &json,
      .path = std::move(path),
      .size = is_head ? GroupSize{1, 1, 1, 1} : decode_group_size(json),
      .pod = decode_pod(json["template"]),
      .start_params = json["rayStartParams"].string_map(),
      .labels = json["labels"].string_map(),
      .resources = decode_resources(json["resources"]),
      .limits = decode_resources(resources["limits"]),
      .requests = decode_resources(resources["requests"]),
  };
  // The field is new in KubeRay, so a form that we do not know must not stop the rest from being read.
  group.label_refs = decode(json["labelRefs"], decode_label_refs).value_or(StringMap());
  group.version = version_of_image(group.pod.containers[0].image);
  if (!group.version) group.version = parse_ray_version((*manifest.spec)["rayVersion"].str());
  return group;
}

}  // namespace

const RayGroup* RayManifest::worker_group(const std::string& name) const {
  const auto found = std::ranges::find_if(
      groups, [&](const RayGroup& group) { return !group.is_head && group.name == name; });
  return found == groups.end() ? nullptr : &*found;
}

bool is_ray_kind(std::string_view kind) {
  return kind == "RayCluster" || kind == "RayJob" || kind == "RayService";
}

RayManifest decode_ray_manifest(const std::string& kind, const Json& object) {
  if (kind == "RayCluster") return decode_ray_manifest(kind, object, {"spec"});
  const Json& spec = object.require("spec");
  if (kind == "RayJob" && spec["rayClusterSpec"].is_null() && !spec["clusterSelector"].is_null())
    return {.kind = kind, .meta = decode_meta(object), .root = &object};
  return decode_ray_manifest(kind, object,
                             Path{"spec"} / (kind == "RayJob" ? "rayClusterSpec" : "rayClusterConfig"));
}

RayManifest decode_ray_manifest(const std::string& kind, const Json& object, const Path& spec_path) {
  RayManifest manifest{.kind = kind, .meta = decode_meta(object), .root = &object, .spec = &object};
  manifest.spec_path = spec_path;
  for (const std::string& step : spec_path) {
    const Json& parent = *manifest.spec;
    manifest.spec = parent.is_array() ? &parent.at(parse_integer(step).value_or(0)) : &parent.require(step);
  }
  const Json& spec = *manifest.spec;
  manifest.autoscaling = spec["enableInTreeAutoscaling"].boolean();
  manifest.recreates_pods = spec["upgradeStrategy"]["type"].str() == "Recreate";
  if (!spec["headGroupSpec"].is_null())
    manifest.groups.push_back(
        decode_group(manifest, spec["headGroupSpec"], spec_path / "headGroupSpec", true));
  const Json::Array& workers = spec["workerGroupSpecs"].items();
  // Groups are looked up by name, so the work grows with the square of this.
  if (workers.size() > 1000) spec["workerGroupSpecs"].reject("more than 1000 groups are not supported");
  for (size_t i = 0; i < workers.size(); ++i) {
    manifest.groups.push_back(decode_group(manifest, workers[i], spec_path / "workerGroupSpecs" / i, false));
  }
  if (manifest.groups.empty()) spec.require("headGroupSpec");
  return manifest;
}

}  // namespace rayberth
