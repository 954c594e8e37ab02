#include "tests/support/objects.h"

#include <ostream>

#include "document/read.h"
#include "tests/support/process.h"
#include "webhook/pod_mutation.h"

namespace rayberth {

Json yaml(std::string_view text) {
  return must(parse_document(text));
}
Json load(const std::string& path) {
  return yaml(content_of(path));
}
Json list_of(const Json::Array& items) {
  return Json::Object{{"kind", "List"}, {"items", items}};
}

Config config_of(std::string_view text) {
  return must(decode(yaml(text), decode_config));
}

Json merged(Json base, const Json& patch) {
  if (!patch.is_object()) return patch;
  if (!base.is_object()) base = Json::Object();
  for (const auto& [key, value] : patch.members()) {
    if (value.is_null()) {
      base.erase(key);
    } else {
      base.edit(key) = merged(base[key], value);
    }
  }
  return base;
}

void PrintTo(const Json& value, std::ostream* out) {
  *out << to_json(value);
}
void PrintTo(const Notice& notice, std::ostream* out) {
  *out << notice.reason << ": " << notice.message;
}

Json pod_shape(int number) {
  return load(files_in(source_path("tests/data/pod-shapes")).at(number - 1));
}

Json ray_worker(const std::string& name, std::string_view extra, const std::string& start_options) {
  const std::string start = "ray start  --address=head:6379  --block " + start_options;
  const Json pod = yaml(fmt::format(R"(
    apiVersion: v1
    kind: Pod
    metadata: {{name: {}, labels: {{ray.io/node-type: worker, ray.io/cluster: demo, ray.io/group: main}}}}
    spec:
      containers:
      - name: ray-worker
        image: rayproject/ray:2.54.0
        command: [/bin/bash, -c, --]
        args: [{}]
        env: [{{name: KUBERAY_GEN_RAY_START_CMD, value: {}}}])",
                                    name, to_json("ulimit -n 1024; " + start), to_json(start)));
  return merged(pod, yaml(extra));
}

StringMap labels_of(const Node& node) {
  StringMap labels;
  for (const auto& label : node.labels.all()) labels.insert(label);
  return labels;
}

Json node_object(const std::string& name, const StringMap& labels, std::string_view allocatable) {
  Json node = yaml("{apiVersion: v1, kind: Node}");
  node.edit("metadata") = Json::Object{{"name", name}, {"labels", labels}};
  node.edit("status").edit("allocatable") = merged(yaml("{pods: 110}"), yaml(allocatable));
  return node;
}

Admitted admit(Json pod, const Config& config, const Json& ray_cluster) {
  Editor editor(pod);
  const Pod decoded = decode_pod(pod);
  const OwnerRules owner =
      ray_cluster.is_null() ? assumed_owner_rules(decoded, config) : decode_owner_rules(ray_cluster, config);
  auto notices = must(mutate_pod(editor, decoded, nullptr, owner, config));
  const std::string patch = editor.take_patch();
  return {pod, must(parse_json(patch.empty() ? "[]" : patch)), std::move(notices)};
}

Admitted admit_and_bind(Json pod, const StringMap& node_labels, const Config& config) {
  Admitted admitted = admit(std::move(pod), config);
  const Node node{.name = "node-1", .labels = node_labels};
  const Pod decoded = decode_pod(admitted.pod);
  const Stamp stamp = stamp_for(describe_ray_pod(decoded, config.labels), &node, config.labels);
  Editor editor(admitted.pod);
  stamp_binding(editor, stamped_part(decoded.meta.annotations), stamp);
  admitted.notices = stamp.notices;
  return admitted;
}

StringMap variables_of(const Json& pod, size_t container) {
  StringMap variables;
  for (const Json& variable : pod["spec"]["containers"].at(container)["env"].items()) {
    const Strings path = split(variable["valueFrom"]["fieldRef"]["fieldPath"].str(), '\'');
    const Json& source =
        pod["metadata"][path.empty() || path[0].contains("labels") ? "labels" : "annotations"];
    variables[variable["name"].str()] = path.size() == 3 ? source[path[1]].str() : variable["value"].str();
  }
  return variables;
}

StringMap override_labels_of(const Json& pod, size_t container) {
  return must(parse_json(variables_of(pod, container).at("RAY_OVERRIDE_LABELS"))).string_map();
}

const std::string& script_of(const Json& pod, size_t container) {
  return pod["spec"]["containers"].at(container)["args"].at(0).str();
}

const std::string& status_of(const Json& pod, const std::string& key) {
  return pod["metadata"]["annotations"]["status.rayberth.io/" + key].str();
}

}  // namespace rayberth
