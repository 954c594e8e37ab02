#pragma once

#include "advisor/ray_resources.h"
#include "labels/ray_pod.h"
#include "placement/workload/settings.h"

namespace rayberth {

inline constexpr std::string_view kAcceleratorTypeLabel = "ray.io/accelerator-type";

// The Ray labels of a group's nodes: its own, and those that KubeRay, rayberth and Ray add.
class NodeLabels {
 public:
  // The arguments must outlive this.
  NodeLabels(const RayManifest& manifest, const RayGroup& group, const Offer& offer, const Config& config);

  // What the manifest shows, once for each choice that its template leaves, such as between two zones. Never
  // empty.
  const std::vector<StringMap>& variants() const { return variants_; }

  // Whether a node can bring a label that a variant lacks.
  bool may_come_from_node(const std::string& key) const;

 private:
  StringMap labels_on(const Node& node, const Location& location, const std::string& gpu_model) const;
  StringMap copied_from(const Node& node) const;
  bool has_accelerator() const;

  const RayGroup* group_;
  const Offer* offer_;
  const LabelSettings* settings_;
  Directives directives_;
  RayPod pod_;
  StringMap own_;
  std::vector<StringMap> variants_;
};

}  // namespace rayberth
