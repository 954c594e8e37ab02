#pragma once

#include "kube/api/meta.h"
#include "kube/api/node.h"
#include "kube/api/quantity.h"
#include "kube/api/selector.h"

namespace rayberth {

struct EnvVar {
  std::string name;
  std::string value;
  bool indirect = false;   // It has valueFrom, so `value` is not its value.
  std::string field_path;  // Of a downward-API reference.
};

struct Container {
  std::string name;
  std::string image;
  Strings command;
  Strings args;
  std::vector<EnvVar> env;
  // The kubelet has begun to create it, and so has read its variables.
  bool started = false;

  // The last entry of that name, which is the one that counts.
  const EnvVar* variable(std::string_view variable_name) const;
};

struct Pod {
  ObjectMeta meta;
  std::vector<Container> containers;
  std::string node_name;
  std::string scheduler_name;
  NodeConstraint constraint;
  std::vector<Toleration> tolerations;
  Strings gates;
  bool finished = false;
};

// Reads a pod or a pod template.
Pod decode_pod(const Json& object);

// What kube-scheduler counts against a node for this pod.
ResourceList decode_pod_requests(const Json& object);

}  // namespace rayberth
