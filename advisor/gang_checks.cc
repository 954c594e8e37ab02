// Rules about pods that the extender would never place.

#include "advisor/group_labels.h"
#include "advisor/rule.h"
#include "kube/api/scheduling.h"
#include "labels/annotations.h"
#include "labels/other_schedulers.h"
#include "labels/pins.h"
#include "placement/workload/workload.h"

namespace rayberth {
namespace {

constexpr const char* kRefused = "rayberth refuses to plan the gang, and its pods stay pending";

// Whether the webhook sends the group's pods to rayberth's scheduler, if they have a rule.
bool is_ours_to_place(const RayGroup& group, const PlacementSettings& settings) {
  const std::string& scheduler = group.pod.scheduler_name;
  if (!directives_of(group).inject) return false;
  if (settings.is_our_scheduler(scheduler)) return true;
  return settings.enabled && (scheduler.empty() || scheduler == "default-scheduler") &&
         !is_placed_by_kueue(group.pod) && !is_in_another_gang(group.pod, (*group.json)["template"]["spec"]);
}

// The pods that a group has in its RayCluster's first gang.
int64_t share_of(const RayGroup& group, bool autoscaling) {
  const Directives directives = directives_of(group);
  const int64_t size = directives.group.size;
  if (!directives.inject || group.is_head) return directives.inject ? 1 : 0;
  if (size > 0) return group.size.replicas >= size ? size * group.size.hosts : 0;
  return (autoscaling ? group.size.min_replicas : group.size.replicas) * group.size.hosts;
}

// Those of a pod, once KubeRay has added its own.
StringMap pod_labels(const RayManifest& manifest, const RayGroup& group) {
  constexpr size_t kMostLabels = 64;
  StringMap labels = {{"ray.io/cluster", manifest.meta.name},
                      {"ray.io/group", group.name},
                      {"ray.io/node-type", "worker"},
                      {"ray.io/is-ray-node", "yes"},
                      {"ray.io/identifier", manifest.meta.name + "-worker"}};
  for (const StringMap* own : {&group.labels, &group.pod.meta.labels}) {
    if (own->size() <= kMostLabels) labels.insert(own->begin(), own->end());
  }
  labels.insert(
      {{"app.kubernetes.io/name", "kuberay"}, {"app.kubernetes.io/created-by", "kuberay-operator"}});
  return labels;
}

// What the extender makes of a pod that has only this one item in the list at `list`.
Scheduling judge_alone(const StringMap& labels, const Path& list, const Json& item) {
  Json pod;
  Editor editor(pod);
  editor.set({"metadata", "labels"}, labels);
  editor.append(list, item);
  return decode(pod, decode_scheduling).value_or(Scheduling());
}

Path required_terms(const char* kind) {
  return {"spec", "affinity", kind, "requiredDuringSchedulingIgnoredDuringExecution"};
}

const Json& in_template(const RayGroup& group, const Path& path) {
  const Json* value = &(*group.json)["template"];
  for (const std::string& step : path) value = &(*value)[step];
  return *value;
}

void check_mutual_rules(const Inspection& inspection) {
  constexpr size_t kMostTerms = 32;
  const RayGroup& group = inspection.group;
  const StringMap labels = pod_labels(inspection.manifest, group);
  const Path spread = {"spec", "topologySpreadConstraints"};
  for (const Path& list : {spread, required_terms("podAntiAffinity")}) {
    const Json::Array& items = in_template(group, list).items();
    Path at = group.path / "template";
    at.insert(at.end(), list.begin(), list.end());
    for (size_t i = 0; i < std::min(items.size(), kMostTerms); ++i) {
      const std::string rule = judge_alone(labels, list, items[i]).mutual_rule;
      if (rule.empty()) continue;
      Fix fix = fix_by(list == spread ? Edit::set(at / i / "whenUnsatisfiable", "ScheduleAnyway")
                                      : Edit::remove(at / i));
      if (list != spread) {
        Path preferred = at;
        preferred.back() = "preferredDuringSchedulingIgnoredDuringExecution";
        fix.edits.push_back(
            Edit::append(preferred, Json::Object{{"weight", 100}, {"podAffinityTerm", items[i]}}));
      } else if (!items[i]["minDomains"].is_null()) {
        fix.edits.push_back(Edit::remove(at / i / "minDomains"));  // Kubernetes allows it only in a hard one.
      }
      inspection.report(
          items[i],
          fmt::format("the pods are in a gang, and have {} ({})", rule, quote(items[i]["topologyKey"].str())),
          kRefused, std::move(fix));
    }
  }
}

// Edits after which these annotations make no gang.
Fix disband(const StringMap& annotations, const Path& path) {
  Fix fix = fix_by(Edit::set(path / kGangKey, "false"), "or raise groups.maxSize in the configuration");
  for (const std::string_view key :
       {kRequiredTopologyKey, kPreferredTopologyKey, kGangSizeKey, kReplicaTopologyKey}) {
    if (annotations.contains(key)) fix.edits.push_back(Edit::remove(path / key));
  }
  return fix;
}

void check_whole_size(const Inspection& inspection) {
  const RayManifest& manifest = inspection.manifest;
  const int64_t most = inspection.config.placement.groups.max_size;
  int64_t pods = 0;
  size_t groups = 0;
  for (const RayGroup& group : manifest.groups) {
    const int64_t share = share_of(group, manifest.autoscaling);
    pods += std::min<int64_t>(share, INT32_MAX);
    groups += share > 0 ? 1 : 0;
  }
  if (pods <= most && groups <= kMostGroupsInAGang) return;
  Fix fix = disband(manifest.meta.annotations, {"metadata", "annotations"});
  if (pods <= most) fix.remark = "or merge groups";
  inspection.report(
      (*manifest.root)["metadata"]["annotations"],
      pods > most ? fmt::format("the cluster's first gang has {} pods, and groups.maxSize is {}", pods, most)
                  : fmt::format("the cluster's first gang has {} groups, and at most {} can be planned",
                                groups, kMostGroupsInAGang),
      kRefused, std::move(fix));
}

void check_group_size(const Inspection& inspection, const GroupRules& rules) {
  const RayGroup& group = inspection.group;
  const int64_t most = inspection.config.placement.groups.max_size;
  const int64_t pods = quorum_of(rules, group.size, inspection.manifest.autoscaling) * group.size.hosts;
  if (pods <= most) return;
  const int64_t replicas = std::min(most / group.size.hosts, kLargestGang);
  inspection.report(
      group.annotations(),
      fmt::format("the group's first gang has {} pods, and groups.maxSize is {}", pods, most), kRefused,
      replicas == 0 ? disband(group.pod.meta.annotations, group.annotations_path())
                    : fix_by(Edit::set(group.annotations_path() / kGangSizeKey, std::to_string(replicas)),
                             "or raise groups.maxSize in the configuration"));
}

void check_node_rules(const Inspection& inspection, const NodeRules& rules) {
  const RayGroup& group = inspection.group;
  const Location pinned = pinned_by(group.pod.constraint, inspection.config.labels.keys);
  for (const auto& [key, demanded, value] :
       {std::tuple{"rayberth.io/market-type", &rules.market_types, &pinned.market_type},
        {"rayberth.io/zone", &rules.zones, &pinned.zone},
        {"rayberth.io/region", &rules.regions, &pinned.region}}) {
    if (demanded->empty() || value->empty() || has(*demanded, *value)) continue;
    inspection.report(group.annotations()[key],
                      fmt::format("{} is {}, but the node selector or affinity allows only {}", key,
                                  quote(join(*demanded, ",")), *value),
                      "No node passes both, so the pods stay pending",
                      fix_by(Edit::set(group.annotations_path() / key, *value), "or change the selector"));
  }
}

Fix only_prefer(const StringMap& annotations, const Path& path) {
  return fix_by(annotations.contains(kPreferredTopologyKey)
                    ? Edit::remove(path / kRequiredTopologyKey)
                    : Edit::rename(path / kRequiredTopologyKey, kPreferredTopologyKey));
}

void check_one_host(const Inspection& inspection, const GroupRules& rules) {
  const RayGroup& group = inspection.group;
  if (rules.required_topology != "kubernetes.io/hostname" ||
      quorum_of(rules, group.size, inspection.manifest.autoscaling) * group.size.hosts < 2)
    return;
  Json pod = (*group.json)["template"];
  pod.edit("metadata").edit("labels") = pod_labels(inspection.manifest, group);
  pod.edit("spec").erase("resourceClaims");
  if (!decode(pod, decode_scheduling).value_or(Scheduling()).one_per_node) return;
  inspection.report(
      group.annotations()[kRequiredTopologyKey],
      "the gang must be on one node, but host ports or anti-affinity allow one of its pods a node",
      "No node holds the gang, so its pods stay pending",
      only_prefer(group.pod.meta.annotations, group.annotations_path()));
}

void check_one_domain(const Inspection& inspection, const std::string& key) {
  const RayManifest& manifest = inspection.manifest;
  const RayGroup* first = nullptr;
  std::string domain;
  for (size_t i = 0; i < manifest.groups.size(); ++i) {
    const RayGroup& group = manifest.groups[i];
    const std::string value = demanded_value(group, key, inspection.config.labels);
    if (value.empty() || value == domain || group.size.max_replicas == 0 || !directives_of(group).inject)
      continue;
    if (first == nullptr) {
      first = &group;
      domain = value;
      continue;
    }
    return inspection.of_group(i).report(
        *group.json,
        fmt::format("the cluster must be in one {}, but this group is pinned to {} and {} to {}", key,
                    quote(value), first->name, quote(domain)),
        "No domain holds both, so the pods stay pending",
        only_prefer(manifest.meta.annotations, {"metadata", "annotations"}));
  }
}

}  // namespace

GroupRules cluster_rules(const Inspection& inspection) {
  return parse_cluster_rules(inspection.manifest.meta.annotations,
                             inspection.config.placement.gang_by_default)
      .value_or(GroupRules());
}

void check_gang_size(const Inspection& inspection) {
  const RayGroup& group = inspection.group;
  const int64_t size = directives_of(group).group.size;
  const Json& at = group.annotations()[kGangSizeKey];
  if (size == 0 || (*group.json)["suspend"].boolean()) return;
  const Path path = group.annotations_path() / kGangSizeKey;
  if (group.is_head) {
    return inspection.report(at, "rayberth.io/gang-size is on the head", "It has no effect there",
                             fix_by(Edit::remove(path), "it belongs on a worker group's template"));
  }
  const bool above_max = size > group.size.max_replicas;
  if (!above_max &&
      (inspection.manifest.autoscaling || group.size.replicas == 0 || size <= group.size.replicas))
    return;
  const int64_t bound = above_max ? group.size.max_replicas : group.size.replicas;
  inspection.report(
      at,
      fmt::format("rayberth.io/gang-size is {}, but {} is {}{}", size, above_max ? "maxReplicas" : "replicas",
                  bound, above_max ? "" : " and nothing scales it"),
      "The group's pods wait for a gang that is never complete",
      fix_by(Edit::set(group.path / (above_max ? "maxReplicas" : "replicas"), size)),
      fix_by(bound == 0 ? Edit::remove(path) : Edit::set(path, std::to_string(bound))));
}

void check_gang_refused(const Inspection& inspection) {
  const RayGroup& group = inspection.group;
  if (!is_ours_to_place(group, inspection.config.placement)) return;
  const bool starts_whole = cluster_rules(inspection).gang;
  if (starts_whole && inspection.is_first()) check_whole_size(inspection);
  if (group.is_head || group.size.max_replicas == 0) return;
  const GroupRules rules = directives_of(group).group;
  if (rules.gang) check_group_size(inspection, rules);
  if (rules.gang ||
      (starts_whole && std::max(share_of(group, inspection.manifest.autoscaling), group.size.hosts) > 1))
    check_mutual_rules(inspection);
}

void check_rules_contradict(const Inspection& inspection) {
  const Directives directives = directives_of(inspection.group);
  if (directives.inject) check_node_rules(inspection, directives.node);
  if (!is_ours_to_place(inspection.group, inspection.config.placement)) return;
  if (!inspection.group.is_head) check_one_host(inspection, directives.group);
  const std::string key = inspection.is_first() ? cluster_rules(inspection).required_topology : "";
  if (!key.empty()) check_one_domain(inspection, key);
}

}  // namespace rayberth
