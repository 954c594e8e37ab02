#include "tests/support/scheduling.h"

#include "kube/api/ray_cluster.h"
#include "kube/api/scheduling.h"
#include "tests/support/gpu_objects.h"

namespace rayberth {

Json scheduler_config(int extender_port) {
  Json config = load(source_path("manifests/scheduler-config.yaml"));
  for (Json& extender : config.edit("extenders").edit_items()) {
    extender.edit("urlPrefix") = fmt::format("http://127.0.0.1:{}", extender_port);
  }
  return config;
}

void install_ray_cluster_crd(ControlPlane& plane) {
  plane.try_create(load(source_path("manifests/examples/raycluster-crd.yaml")));
  if (!eventually([&] { return plane.send("GET", "/apis/ray.io/v1/rayclusters").status == 200; })) {
    throw std::runtime_error("RayClusters are not served");
  }
}

Json create_ray_cluster(ControlPlane& plane, const std::string& name, std::string_view group,
                        std::string_view spec) {
  return plane.create(merged(ray_cluster(name, group, spec), yaml("metadata: {uid: null}")));
}

StringMap bound_pods(ControlPlane& plane, const std::string& prefix) {
  StringMap nodes;
  for (const Json& pod : plane.pods()) {
    const std::string& name = pod["metadata"]["name"].str();
    if (name.starts_with(prefix) && !pod["spec"]["nodeName"].is_null())
      nodes[name] = pod["spec"]["nodeName"].str();
  }
  return nodes;
}

std::string scheduling_message(const Json& pod) {
  return decode_progress(pod).refusal;
}

}  // namespace rayberth
