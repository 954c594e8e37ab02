#include "tests/support/gpu_objects.h"

namespace rayberth {
namespace {

void annotate(Json& object, const std::string& rules) {
  for (const std::string& rule : split(rules, ';')) {
    const Strings sides = split(rule, '=');
    object.edit("metadata").edit("annotations").edit("rayberth.io/" + sides.at(0)) = sides.at(1);
  }
}

Json template_of(int gpus, const std::string& rules) {
  return gpu_pod("", gpus, rules,
                 "{apiVersion: null, kind: null, metadata: {name: null, namespace: null, labels: null}, "
                 "spec: {schedulerName: null}}");
}

}  // namespace

Json gpu_node(const std::string& name, int gpus, const std::string& labels, int cores) {
  StringMap all = parse_pairs(labels);
  all["kubernetes.io/hostname"] = name;
  return node_object(name, all, fmt::format("{{cpu: {}, memory: 256Gi, nvidia.com/gpu: {}}}", cores, gpus));
}

Json gpu_pod(const std::string& name, int gpus, const std::string& rules, std::string_view extra) {
  Json pod = ray_worker(name, "{metadata: {namespace: default}, spec: {schedulerName: rayberth}}");
  pod.edit("spec").edit("containers").edit_items()[0].edit("resources") =
      yaml(fmt::format("limits: {{cpu: 1, memory: 1Gi, nvidia.com/gpu: {}}}", gpus));
  annotate(pod, rules);
  return merged(pod, yaml(extra));
}

Json ray_cluster(const std::string& name, std::string_view group, std::string_view spec) {
  Json cluster = yaml(
      fmt::format("{{apiVersion: ray.io/v1, kind: RayCluster, metadata: {{name: {0}, uid: {0}}}}}", name));
  cluster.edit("spec") = yaml(spec);
  cluster.edit("spec").edit("workerGroupSpecs") =
      Json::Array(1, merged(yaml("groupName: main"), yaml(group)));
  return cluster;
}

Json controlled_by(const Json& owner) {
  const Json& meta = owner["metadata"];
  return Json::Array(1, Json::Object{{"apiVersion", owner["apiVersion"]},
                                     {"kind", owner["kind"]},
                                     {"name", meta["name"]},
                                     {"uid", meta[meta["uid"].is_null() ? "name" : "uid"]},
                                     {"controller", true}});
}

Json high_priority_class() {
  return yaml("{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}");
}

Json owned_by(const Json& cluster, Json pod, const std::string& replica) {
  const Json& meta = cluster["metadata"];
  pod.edit("metadata").edit("ownerReferences") = Json::Array(1, Json::Object{{"apiVersion", "ray.io/v1"},
                                                                             {"kind", "RayCluster"},
                                                                             {"name", meta["name"]},
                                                                             {"uid", meta["uid"]},
                                                                             {"controller", true}});
  pod.edit("metadata").edit("labels").edit("ray.io/cluster") = meta["name"];
  if (!replica.empty()) pod.edit("metadata").edit("labels").edit(kReplicaNameLabel) = replica;
  return pod;
}

Json head_of(const Json& cluster, const std::string& node_name) {
  Json head = gpu_pod(cluster["metadata"]["name"].str() + "-head", 0, "",
                      "metadata: {labels: {ray.io/node-type: head}}");
  if (!node_name.empty()) head.edit("spec").edit("nodeName") = node_name;
  return owned_by(cluster, head);
}

Json worker_group(const std::string& name, int replicas, int gpus, const std::string& rules) {
  return Json::Object{{"groupName", name}, {"replicas", replicas}, {"template", template_of(gpus, rules)}};
}

Json whole_cluster(const std::string& name, const std::string& rules, Json::Array groups, int head_gpus) {
  Json cluster = ray_cluster(name, "{}");
  annotate(cluster, rules);
  cluster.edit("spec").edit("headGroupSpec").edit("template") = template_of(head_gpus, "");
  cluster.edit("spec").edit("workerGroupSpecs") = std::move(groups);
  return cluster;
}

std::vector<Json> pods_of(const Json& cluster, std::string_view extra) {
  std::vector<Json> pods;
  const auto add = [&](const Json& group, const std::string& suffix, const char* type,
                       const std::string& name) {
    const Json own =
        yaml(fmt::format("{{apiVersion: v1, kind: Pod, metadata: {{name: {}-{}, namespace: default, labels: "
                         "{{ray.io/node-type: {}, ray.io/group: {}}}}}}}",
                         cluster["metadata"]["name"].str(), suffix, type, name));
    pods.push_back(owned_by(cluster, merged(merged(group["template"], own), yaml(extra))));
  };
  add(cluster["spec"]["headGroupSpec"], "head", "head", "headgroup");
  for (const Json& group : cluster["spec"]["workerGroupSpecs"].items()) {
    const std::string& name = group["groupName"].str();
    for (int i = 0; i < group["replicas"].integer(); ++i)
      add(group, fmt::format("{}-worker-{}", name, i), "worker", name);
  }
  return pods;
}

}  // namespace rayberth
