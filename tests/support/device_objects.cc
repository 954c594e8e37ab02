#include "tests/support/device_objects.h"

#include <fmt/format.h>

#include "tests/support/objects.h"

namespace rayberth {
namespace {

Json object_of(const char* kind, const std::string& name) {
  return yaml(
      fmt::format("{{apiVersion: resource.k8s.io/v1, kind: {}, metadata: {{name: {}}}}}", kind, name));
}

}  // namespace

Json device_class(const std::string& driver, const std::string& type, std::string_view extra) {
  Json object = object_of("DeviceClass", driver);
  object.edit("spec").edit("selectors").edit_items().emplace_back().edit("cel").edit("expression") =
      fmt::format("device.driver == '{0}' && device.attributes['{0}'].type == '{1}'", driver, type);
  return merged(object, yaml(extra));
}

Json device_slice(const std::string& node, int devices, const std::string& product, const std::string& memory,
                  const std::string& driver, const std::string& type) {
  Json object = object_of("ResourceSlice", node + '-' + driver);
  Json& spec = object.edit("spec") = yaml(
      fmt::format("{{driver: {0}, nodeName: {1}, pool: {{name: {1}, generation: 1, resourceSliceCount: 1}}}}",
                  driver, node));
  for (int i = 0; i < devices; ++i) {
    spec.edit("devices").edit_items().push_back(yaml(
        fmt::format("{{name: {0}-{1}, attributes: {{type: {{string: {0}}}, productName: {{string: '{2}'}}}}, "
                    "capacity: {{memory: {{value: {3}}}}}}}",
                    type, i, product, memory)));
  }
  return object;
}

Json device_node(const std::string& name, const std::string& labels) {
  return merged(gpu_node(name, 0, labels),
                yaml("status: {allocatable: {nvidia.com/gpu: null}, capacity: {nvidia.com/gpu: null}}"));
}

Json device_claim(const std::string& name, int devices, const std::string& class_name) {
  Json object = object_of("ResourceClaim", name);
  object.edit("spec") =
      yaml(fmt::format("devices: {{requests: [{{name: r, exactly: {{deviceClassName: {}, count: {}}}}}]}}",
                       class_name, devices));
  return object;
}

Json claim_template(const std::string& name, int devices) {
  Json object = object_of("ResourceClaimTemplate", name);
  object.edit("spec").edit("spec") = device_claim(name, devices)["spec"];
  return object;
}

Json allocated(Json claim, const std::string& node, int first, int devices) {
  Json& allocation = claim.edit("status").edit("allocation") =
      yaml(fmt::format("nodeSelector: {{nodeSelectorTerms: [{{matchFields: [{{key: metadata.name, operator: "
                       "In, values: [{}]}}]}}]}}",
                       node));
  for (int i = first; i < first + devices; ++i) {
    allocation.edit("devices").edit("results").edit_items().push_back(
        yaml(fmt::format("{{request: r, driver: {}, pool: {}, device: gpu-{}}}", kGpuDriver, node, i)));
  }
  return claim;
}

Json claiming(Json pod, const std::string& source) {
  Json::Array& claims = pod.edit("spec").edit("resourceClaims").edit_items();
  const std::string name = fmt::format("name: claim-{}", claims.size());
  claims.push_back(merged(yaml(name), yaml(source)));
  Json& resources = pod.edit("spec").edit("containers").edit_items()[0].edit("resources");
  resources = merged(resources, yaml("limits: {nvidia.com/gpu: null}"));
  resources.edit("claims").edit_items().push_back(yaml(name));
  return pod;
}

}  // namespace rayberth
