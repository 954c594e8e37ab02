#include "advisor/checks.h"
#include "advisor/group_labels.h"
#include "cli/commands.h"
#include "cli/config.h"
#include "cli/ray_inputs.h"
#include "webhook/cluster_mutation.h"
#include "webhook/placement_mutation.h"
#include "webhook/pod_mutation.h"

namespace rayberth {
namespace {

Result<Node> load_node(const std::string& path) {
  const auto manifests = Manifests::load({path});
  if (!manifests) return failure(manifests);
  const auto nodes = std::ranges::count(manifests->objects(), "Node", &Manifests::Object::kind);
  if (nodes == 0 && manifests->objects().size() == 1)
    return fail("{}: --node takes a file with one Node, and this has the kind {}", file_label(path),
                quote(manifests->objects().front().kind));
  if (nodes != 1)
    return fail("{}: --node takes a file with one Node, and this has {}", file_label(path), nodes);
  return std::ranges::find(manifests->objects(), "Node", &Manifests::Object::kind)->read(decode_node);
}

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

// Says whether it was a Ray pod.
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
  return true;
}

void print(const std::vector<const Json*>& documents, const std::string& format) {
  if (format == "yaml") {
    for (const Json* document : documents)
      fmt::print("{}{}", document == documents.front() ? "" : "---\n", to_yaml(*document));
  } else if (documents.size() == 1) {
    fmt::print("{}", to_pretty_json(*documents.front()));
  } else {
    Json list = Json::Object{{"apiVersion", "v1"}, {"kind", "List"}};
    for (const Json* document : documents) list.edit("items").edit_items().push_back(*document);
    fmt::print("{}", to_pretty_json(list));
  }
}

}  // namespace

Result<int> run_mutate(const MutateOptions& options) {
  const auto config = load_config(options.config);
  if (!config) return failure(config);
  const auto manifests = load_rendered(options.files);
  if (!manifests) return failure(manifests);
  const auto node = options.node.empty() ? Node() : load_node(options.node);
  if (!node) return failure(node);

  bool found = false;
  for (const Manifests::Object& object : manifests->objects()) {
    if (object.kind != "Pod" && !is_ray_kind(object.kind)) continue;
    const auto mutated =
        object.kind == "Pod"
            ? mutate_pod_object(object, *manifests, options.node.empty() ? nullptr : &*node, *config)
            : mutate_ray_object(object, *config);
    if (!mutated) return failure(mutated);
    found = found || *mutated;
  }
  if (!found) fmt::print(stderr, "rayberth: found no Ray object to label; the input is unchanged\n");
  print(manifests->documents(), options.output);
  return 0;
}

}  // namespace rayberth
