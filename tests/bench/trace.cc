#include "tests/bench/trace.h"

#include "simulate/scenario_files.h"

namespace rayberth {

Scenario load_trace(const std::string& list) {
  return must(load_scenario({data_path("gpu-trace/openb_node_list_gpu_node.csv"),
                             data_path(fmt::format("gpu-trace/openb_pod_list_{}.csv", list))},
                            {}));
}

Scenario trace_with(const std::string& list, int copies_of_each_node, bool in_pools) {
  Scenario scenario = load_trace(list);
  const std::vector<Node> original = std::exchange(scenario.nodes, {});
  // Nodes are searched in order of name.
  for (const Node& node : original) {
    const Amounts size = amounts_of(node.allocatable);
    const std::string pool = fmt::format("{}-{}-{}", value_of(node.labels, "nvidia.com/gpu.product"),
                                         size.of(kNvidiaGpu), size.cpu);
    for (int copy = 0; copy < copies_of_each_node; ++copy)
      scenario.nodes.emplace_back(node).name =
          fmt::format("{}-{}-{}", in_pools ? pool : "node", copy, node.name);
  }
  return scenario;
}

Scenario four_sizes(int nodes) {
  Scenario scenario;
  for (int i = 0; i < nodes; ++i) scenario.nodes.push_back(decode_node(cloud_node(i)));
  for (const int gpus : {1, 2, 4, 8}) scenario.pods.push_back(make_pod(1000, 1024, gpus));
  return scenario;
}

Json node_for(const Node& node) {
  Json object = node_object(node.name, labels_of(node), "{}");
  for (const auto& [name, milli] : node.allocatable)
    object.edit("status").edit("allocatable").edit(name) = fmt::format("{}m", milli);
  return object;
}

Json pod_for(const PodNeeds& needs, const std::string& name, const std::string& batch,
             const std::string& scheduler) {
  Json pod = yaml(fmt::format(R"(
    apiVersion: v1
    kind: Pod
    metadata: {{name: {}, labels: {{ray.io/cluster: {}}}}}
    spec:
      schedulerName: {}
      containers: [{{name: c, image: none, resources: {{limits: {{cpu: {}m, memory: {}, nvidia.com/gpu: {}}}}}}}])",
                              name, batch, scheduler, needs.request.cpu, needs.request.memory,
                              needs.request.of(kNvidiaGpu)));
  const Strings& models = needs.eligibility.rules.gpu_models;
  if (models.empty()) return pod;
  Editor editor(pod);
  if (scheduler != "default-scheduler") {
    editor.set({"metadata", "annotations", "rayberth.io/gpu-model"}, join(models, ","));
  } else {
    const Json requirement =
        encode_requirement({"nvidia.com/gpu.product", Requirement::Operator::kIn, models});
    editor.append({"spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution",
                   "nodeSelectorTerms"},
                  Json::Object{{"matchExpressions", Json::Array(1, requirement)}});
  }
  return pod;
}

}  // namespace rayberth
