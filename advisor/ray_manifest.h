#pragma once

#include "document/editor.h"
#include "kube/api/pod.h"
#include "kube/api/ray_cluster.h"
#include "labels/ray_version.h"

namespace rayberth {

// The head, or a worker group. It points into the document that it was read from.
struct RayGroup {
  std::string name;
  bool is_head = false;
  const Json* json = nullptr;
  Path path;
  GroupSize size;
  Pod pod;  // Its template.
  StringMap start_params;
  StringMap labels;
  StringMap label_refs;    // For each Ray label that KubeRay copies from the node, the node's key.
  ResourceList resources;  // The group's own field, not the container's.
  ResourceList limits;     // Of the Ray container, which is the first.
  ResourceList requests;
  std::optional<RayVersion> version;  // By an official image's tag, or else by rayVersion.

  const Json& container() const { return (*json)["template"]["spec"]["containers"].at(0); }
  Path container_path() const { return path / "template" / "spec" / "containers" / "0"; }
  Path annotations_path() const { return path / "template" / "metadata" / "annotations"; }
  const Json& annotations() const { return (*json)["template"]["metadata"]["annotations"]; }
};

// A RayCluster, or the one that another object describes.
struct RayManifest {
  std::string kind;
  ObjectMeta meta;
  const Json* root = nullptr;
  const Json* spec = nullptr;  // Null for a RayJob that runs on an existing cluster.
  Path spec_path;
  bool autoscaling = false;
  bool recreates_pods = false;   // On any change of its spec.
  std::vector<RayGroup> groups;  // The head is first.

  const RayGroup* worker_group(const std::string& name) const;
};

bool is_ray_kind(std::string_view kind);

// Throws BadValue.
RayManifest decode_ray_manifest(const std::string& kind, const Json& object);
// The same for an object of any kind that has a RayCluster's spec at `spec_path`.
RayManifest decode_ray_manifest(const std::string& kind, const Json& object, const Path& spec_path);

}  // namespace rayberth
