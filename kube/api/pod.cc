#include "kube/api/pod.h"

namespace rayberth {
namespace {

// While it pulls the image, the kubelet already holds the copy of the pod that it will start from.
bool has_started(const Json& container_status) {
  const Json& waiting = container_status["state"]["waiting"];
  return waiting.is_null() || waiting["reason"].str() == "ContainerCreating";
}

Container decode_container(const Json& source) {
  if (!source.is_object()) source.reject("expected a container");
  Container container{
      .name = source["name"].str(),
      .image = source["image"].str(),
      .command = source["command"].strings(),
      .args = source["args"].strings(),
  };
  container.env.reserve(source["env"].items().size());
  for (const Json& variable : source["env"].items()) {
    const Json& from = variable["valueFrom"];
    container.env.push_back({variable["name"].str(), variable["value"].str(), !from.is_null(),
                             from["fieldRef"]["fieldPath"].str()});
  }
  return container;
}

}  // namespace

const EnvVar* Container::variable(std::string_view variable_name) const {
  const auto found = std::ranges::find(env.rbegin(), env.rend(), variable_name, &EnvVar::name);
  return found == env.rend() ? nullptr : &*found;
}

Pod decode_pod(const Json& object) {
  const Json& spec = object["spec"];
  const Json& status = object["status"];
  Pod pod{
      .meta = decode_meta(object),
      .node_name = spec["nodeName"].str(),
      .scheduler_name = spec["schedulerName"].str(),
      .constraint = decode_node_constraint(spec),
      .finished = status["phase"].str() == "Succeeded" || status["phase"].str() == "Failed",
  };
  const bool running = status["phase"].str() == "Running";
  std::map<std::string_view, bool> started;
  for (const Json& one : status["containerStatuses"].items())
    started.emplace(one["name"].str(), has_started(one));
  for (const Json& source : spec["containers"].items()) {
    Container& container = pod.containers.emplace_back(decode_container(source));
    const auto known = started.find(container.name);
    container.started = known == started.end() ? running : known->second;
  }
  pod.tolerations = decode_tolerations(spec["tolerations"]);
  for (const Json& gate : spec["schedulingGates"].items()) pod.gates.push_back(gate["name"].str());
  return pod;
}

}  // namespace rayberth
