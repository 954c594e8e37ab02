// A pod's request as kube-scheduler counts it: the most that is needed at any moment of its life.

#include "kube/api/pod.h"

namespace rayberth {
namespace {

// Counting takes time in the product of these.
constexpr size_t kMostContainers = 1000;
constexpr size_t kMostResources = 128;

void add(ResourceList& total, const ResourceList& more) {
  for (const auto& [name, amount] : more) {
    Milli& sum = total[name];
    sum = std::min(sum, kMaxMilli - amount) + amount;
  }
}

void raise_to(ResourceList& peak, const ResourceList& other) {
  for (const auto& [name, amount] : other) peak[name] = std::max(peak[name], amount);
}

ResourceList declared(const Json& container) {
  ResourceList requests = decode_resources(container["resources"]["requests"]);
  // The API server copies limits to missing requests; a file has not been through it.
  for (const auto& [name, limit] : container["resources"]["limits"].members()) {
    if (!requests.contains(name)) requests.emplace(name, decode_quantity(limit));
  }
  return requests;
}

bool resize_is_infeasible(const Json& pod_status) {
  return std::ranges::any_of(pod_status["conditions"].items(), [](const Json& condition) {
    return condition["type"].str() == "PodResizePending" && condition["reason"].str() == "Infeasible";
  });
}

// During an in-place resize, a container or a pod takes the larger of what it has and what it asks for.
ResourceList during_resize(ResourceList asked, const Json& status, const Json& pod_status) {
  if (status["resources"].is_null()) return asked;
  if (resize_is_infeasible(pod_status)) asked.clear();
  raise_to(asked, decode_resources(status["resources"]["requests"]));
  raise_to(asked, decode_resources(status["allocatedResources"]));
  return asked;
}

ResourceList held(const Json& container, const Json& pod_status, std::string_view statuses) {
  for (const Json& status : pod_status[statuses].items()) {
    if (status["name"].str() == container["name"].str())
      return during_resize(declared(container), status, pod_status);
  }
  return declared(container);
}

}  // namespace

ResourceList decode_pod_requests(const Json& object) {
  const Json& spec = object["spec"];
  const Json& status = object["status"];
  if (spec["initContainers"].items().size() + spec["containers"].items().size() > kMostContainers)
    spec.reject(fmt::format("more than {} containers", kMostContainers));
  ResourceList total;
  ResourceList init_peak;
  const auto check_kinds = [&] {
    if (total.size() > kMostResources)
      spec.reject(fmt::format("more than {} kinds of resource", kMostResources));
  };
  for (const Json& container : spec["initContainers"].items()) {
    if (container["restartPolicy"].str() == "Always") {
      add(total, held(container, status, "initContainerStatuses"));
      check_kinds();
    } else {
      ResourceList beside_sidecars = declared(container);
      add(beside_sidecars, total);
      raise_to(init_peak, beside_sidecars);
    }
  }
  for (const Json& container : spec["containers"].items())
    add(total, held(container, status, "containerStatuses"));
  raise_to(total, init_peak);
  if (const ResourceList asked = decode_resources(spec["resources"]["requests"]); !asked.empty()) {
    const ResourceList taken = during_resize(asked, status, status);
    for (const auto& [name, amount] : asked) {
      if (name == "cpu" || name == "memory" || name.starts_with("hugepages-"))
        total[name] = amount_of(taken, name);
    }
  }
  add(total, decode_resources(spec["overhead"]));
  check_kinds();
  return total;
}

}  // namespace rayberth
