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

const Json& status_of(const Json& container, const Json& pod_status) {
  static const Json none;
  for (const char* list : {"containerStatuses", "initContainerStatuses"}) {
    for (const Json& status : pod_status[list].items()) {
      if (status["name"].str() == container["name"].str()) return status;
    }
  }
  return none;
}

// During an in-place resize, a pod takes the most of what it asks for, what it is allocated and what it has.
enum class Stage : uint8_t { kAsked, kAllocated, kActual };

ResourceList at_stage(Stage stage, ResourceList asked, const Json& status, const Json& pod_status) {
  if (status["resources"].is_null()) return asked;
  if (stage == Stage::kAsked) return resize_is_infeasible(pod_status) ? ResourceList() : asked;
  return decode_resources(stage == Stage::kActual ? status["resources"]["requests"]
                                                  : status["allocatedResources"]);
}

void check_kinds(const ResourceList& total, const Json& spec) {
  if (total.size() > kMostResources)
    spec.reject(fmt::format("more than {} kinds of resource", kMostResources));
}

ResourceList of_containers(Stage stage, const Json& spec, const Json& status) {
  const auto held = [&](const Json& container) {
    return at_stage(stage, declared(container), status_of(container, status), status);
  };
  ResourceList total;
  ResourceList init_peak;
  for (const Json& container : spec["initContainers"].items()) {
    if (container["restartPolicy"].str() == "Always") {
      add(total, held(container));
      check_kinds(total, spec);
    } else {
      ResourceList beside_sidecars = declared(container);
      add(beside_sidecars, total);
      raise_to(init_peak, beside_sidecars);
    }
  }
  for (const Json& container : spec["containers"].items()) add(total, held(container));
  raise_to(total, init_peak);
  return total;
}

}  // namespace

ResourceList decode_pod_requests(const Json& object) {
  const Json& spec = object["spec"];
  const Json& status = object["status"];
  if (spec["initContainers"].items().size() + spec["containers"].items().size() > kMostContainers)
    spec.reject(fmt::format("more than {} containers", kMostContainers));
  const bool has_statuses =
      !status["containerStatuses"].is_null() || !status["initContainerStatuses"].is_null();
  const ResourceList asked = decode_resources(spec["resources"]["requests"]);
  ResourceList total;
  ResourceList of_the_pod;
  for (const Stage stage : {Stage::kAsked, Stage::kAllocated, Stage::kActual}) {
    if (stage == Stage::kAsked || has_statuses) raise_to(total, of_containers(stage, spec, status));
    if (!asked.empty()) raise_to(of_the_pod, at_stage(stage, asked, status, status));
  }
  for (const auto& [name, amount] : asked) {
    if (name == "cpu" || name == "memory" || name.starts_with("hugepages-"))
      total[name] = amount_of(of_the_pod, name);
  }
  add(total, decode_resources(spec["overhead"]));
  check_kinds(total, spec);
  return total;
}

}  // namespace rayberth
