#include "webhook/offline.h"

#include "advisor/checks.h"
#include "advisor/group_labels.h"
#include "webhook/cluster_mutation.h"
#include "webhook/placement_mutation.h"
#include "webhook/pod_mutation.h"

namespace rayberth {
namespace {

// From its RayCluster where the files have that, by the owner's name or else by KubeRay's label.
Result<OwnerRules> owner_rules(const Pod& pod, const Manifests& manifests, const Config& config) {
  const Owner& owner = pod.meta.controller;
  const std::string& name =
      owner.kind == "RayCluster" ? owner.name : value_of(pod.meta.labels, "ray.io/cluster");
  for (const Manifests::Object& object : manifests.objects()) {
    if (object.kind != "RayCluster") continue;
    const auto meta = object.read(decode_meta);
    if (!meta) return failure(meta);
    const bool is_beside = meta->namespace_name.empty() || pod.meta.namespace_name.empty() ||
                           meta->namespace_name == pod.meta.namespace_name;
    if (meta->name == name && is_beside)
      return object.read([&](const Json& json) { return decode_owner_rules(json, config); });
  }
  return assumed_owner_rules(pod, config);
}

// Does to the pod what the API server does with our Binding.
std::vector<Notice> bind(Editor& editor, const Node& node, const OwnerRules& owner, const Config& config) {
  const Pod pod = decode_pod(editor.document());
  Stamp stamp = stamp_for(describe_ray_pod(pod, config.labels), &node, config.labels);
  if (auto notice = unenforced_rules(pod, owner, config)) stamp.notices.push_back(std::move(*notice));
  if (!pod.constraint.matches(node.name, node.labels)) {
    stamp.notices.push_back({"", fmt::format("its node selector or affinity rules out node {}", node.name)});
  }
  stamp_binding(editor, stamped_part(pod.meta.annotations), stamp);
  if (has(pod.gates, kGate)) editor.remove({"spec", "schedulingGates"});  // A bound pod has none.
  editor.set({"spec", "nodeName"}, node.name);
  return std::move(stamp.notices);
}

// The groups that the autoscaler could grow by label, if the manifest only asked for that.
Strings groups_without_labels(const RayManifest& manifest, const Config& config) {
  Strings names;
  if (!manifest.autoscaling || manifest.recreates_pods || wants_group_labels(manifest, config) ||
      manifest.meta.annotations.contains(kAutoscalerLabelsKey))
    return names;
  for (const RayGroup& group : manifest.groups) {
    if (obstacle_to_labels(group).empty() && !derive_group_labels(group, {}, config.labels).empty())
      names.push_back(group.name);
  }
  return names;
}

}  // namespace

Result<bool> mutate_pod_object(const Manifests::Object& object, const Manifests& manifests, const Node* node,
                               const Config& config) {
  const auto pod = object.read([&](const Json& json) {
    if (json.require("spec").require("containers").items().empty())
      json["spec"]["containers"].reject("the list is empty");
    Pod decoded = decode_pod(json);
    if (!wants_labels(decoded)) return decoded;
    decode_directives(json["metadata"]["annotations"]);
    if (node != nullptr && !decoded.node_name.empty() && decoded.node_name != node->name) {
      json["spec"]["nodeName"].reject(
          fmt::format("the pod is on {}, but --node is {}", quote(decoded.node_name), node->name));
    }
    return decoded;
  });
  if (!pod) return failure(pod);
  if (!wants_labels(*pod)) return false;
  const auto owner = owner_rules(*pod, manifests, config);
  if (!owner) return failure(owner);

  Editor editor(*object.json);
  auto notices = mutate_pod(editor, *pod, pod->node_name.empty() ? nullptr : node, *owner, config);
  if (!notices) return failure_in(object.file, {notices.error().message, object.json->line()});
  if (node != nullptr && pod->node_name.empty()) notices = bind(editor, *node, *owner, config);
  for (const Notice& notice : *notices) {
    fmt::print(stderr, "{}:{}: warning: {}\n", object.file, object.json->line(), notice.message);
  }
  return true;
}

Result<bool> mutate_ray_object(const Manifests::Object& object, const Config& config) {
  const auto manifest = object.read([&](const Json& json) { return decode_ray_manifest(object.kind, json); });
  if (!manifest) return failure(manifest);
  if (const auto mistake = new_mistake(*manifest, nullptr)) return failure_in(object.file, *mistake);
  if (const Strings names = groups_without_labels(*manifest, config); !names.empty()) {
    fmt::print(stderr,
               "{}:{}: note: Ray's autoscaler cannot see the market type, zone or region of group {}; "
               "to have them added as group labels, annotate the {} with {}: \"true\"\n",
               object.file, object.json->line(), join(names, ", "), object.kind, kAutoscalerLabelsKey);
  }
  const auto findings = object.read([&](const Json&) { return check_manifest(*manifest, config); });
  if (!findings) return failure(findings);
  for (const Finding& finding : *findings)
    fmt::print(stderr, "{}:{}: warning: {}\n", object.file, finding.line, finding.summary());
  Editor editor(*object.json);
  mutate_ray_manifest(editor, *manifest, nullptr, config);
  steer_flavors(editor, *manifest, nullptr, config.labels, {});
  return true;
}

}  // namespace rayberth
