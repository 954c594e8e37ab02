#include "webhook/offline.h"

#include "advisor/checks.h"
#include "advisor/group_labels.h"
#include "placement/workload/batch_job.h"
#include "placement/workload/leader_worker_set.h"
#include "placement/workload/member.h"
#include "webhook/cluster_mutation.h"
#include "webhook/drain.h"
#include "webhook/other_pods.h"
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
  Stamp stamp =
      wants_labels(pod) ? stamp_for(describe_ray_pod(pod, config.labels), &node, config.labels) : Stamp();
  if (auto notice = unenforced_rules(pod, owner, config)) stamp.notices.push_back(std::move(*notice));
  if (auto notice = missing_drain(pod.meta.annotations)) stamp.notices.push_back(std::move(*notice));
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

// `pod` has been through the webhook. `job` is empty unless it is from a template.
void tell_of_pods(const Manifests::Object& object, const Json& pod, const std::string& job,
                  const Config& config) {
  const PodNeeds needs = decode_pod_needs(pod);
  if (!config.placement.is_our_scheduler(needs.scheduler_name)) return;
  const std::string own =
      needs.member ? needs.member->job : (needs.owner.empty() ? "pod/" + needs.name : needs.owner);
  fmt::print(stderr, "{}:{}: note: {} goes to the scheduler {}{}\n", object.file, pod.line(),
             job.empty() ? own : job, needs.scheduler_name, needs.group.gang ? ", and starts as a gang" : "");
}

void find_templates(const Json& value, std::vector<const Json*>& found) {
  if (value.is_array()) {
    for (const Json& item : value.items()) find_templates(item, found);
  } else if (value.is_object() && value["spec"].is_object() && value["spec"]["containers"].is_array()) {
    found.push_back(&value);
  } else if (value.is_object()) {
    for (const auto& [key, member] : value.members()) find_templates(member, found);
  }
}

// With what its controller adds that tells us whose it is.
Json pod_from(Json pod, const std::string& kind, const ObjectMeta& owner) {
  const bool is_a_job =
      has(std::array{"CronJob", "JobSet", "TrainingRuntime", "ClusterTrainingRuntime"}, kind);
  Json& metadata = pod.edit("metadata");
  metadata.edit("namespace") = owner.namespace_name;
  metadata.edit("ownerReferences") = Json::Array(
      1, Json::Object{{"kind", is_a_job ? "Job" : kind}, {"name", owner.name}, {"controller", true}});
  if (kind == kLeaderWorkerSet.workload_kind) {
    metadata.edit("labels").edit(kLeaderWorkerSetLabel) = owner.name;
    metadata.edit("annotations").edit(kGroupSizeKey) = "1";
  }
  return pod;
}

}  // namespace

Result<bool> review_templates(const Manifests::Object& object, const Config& config) {
  return object.read([&](const Json& json) {
    std::vector<const Json*> templates;
    find_templates(json, templates);
    bool is_ours = false;
    for (const Json* source : templates) {
      const ObjectMeta meta = decode_meta(json);
      decode_pod(*source);
      Json pod = pod_from(*source, object.kind, meta);
      if (!is_taken(pod, decode_pod(pod), config.placement)) continue;
      is_ours = true;
      decode_directives((*source)["metadata"]["annotations"]);
      Editor editor(pod);
      const auto notices = mutate_other_pod(editor, decode_pod(pod), {}, config);
      if (!notices) (*source)["metadata"]["annotations"].reject(notices.error().message);
      for (const Notice& notice : *notices)
        fmt::print(stderr, "{}:{}: warning: {}\n", object.file, source->line(), notice.message);
      tell_of_pods(object, pod, lower(object.kind) + '/' + meta.name, config);
    }
    if (object.kind != kBatchJob.workload_kind) return is_ours;
    const Workload job = decode_job(json, config.placement);
    for (const std::string& fault : {job.misplaced, job.bad_rule}) {
      if (!fault.empty()) fmt::print(stderr, "{}:{}: warning: {}\n", object.file, json.line(), fault);
    }
    return is_ours;
  });
}

Result<bool> mutate_pod_object(const Manifests::Object& object, const Manifests& manifests, const Node* node,
                               const Config& config) {
  bool is_ours = false;
  const auto pod = object.read([&](const Json& json) {
    if (json.require("spec").require("containers").items().empty())
      json["spec"]["containers"].reject("the list is empty");
    Pod decoded = decode_pod(json);
    is_ours = wants_labels(decoded) || is_taken(json, decoded, config.placement);
    if (!is_ours) return decoded;
    decode_directives(json["metadata"]["annotations"]);
    if (node != nullptr && !decoded.node_name.empty() && decoded.node_name != node->name) {
      json["spec"]["nodeName"].reject(
          fmt::format("the pod is on {}, but --node is {}", quote(decoded.node_name), node->name));
    }
    return decoded;
  });
  if (!pod) return failure(pod);
  if (!is_ours) return false;
  const auto owner = owner_rules(*pod, manifests, config);
  if (!owner) return failure(owner);

  Editor editor(*object.json);
  auto notices = mutate_pod(editor, *pod, pod->node_name.empty() ? nullptr : node, *owner, config);
  if (!notices) return failure_in(object.file, {notices.error().message, object.json->line()});
  if (!wants_labels(*pod)) {
    const auto told = object.read([&](const Json& json) { tell_of_pods(object, json, "", config); });
    if (!told) return failure(told);
  }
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
