#pragma once

#include <array>
#include <string>
#include <string_view>

namespace rayberth {

// A kind of object that we read, and where the API server lists it.
struct Resource {
  enum Trait : uint8_t {
    kNamespaced = 1,
    kOptional = 2,     // A cluster need not serve it.
    kDispensable = 4,  // An installation whose rights are older than its program goes on without it.
    kBulky = 8,        // It is listed in small pages.
    kForTenants = 16,  // It is read only under fairShare.tenantLabel.
    kForItsPods = 32,  // It is missed only where some pod belongs to one.
  };

  std::string_view kind;
  std::string_view plural;
  std::string_view group;  // Its path, with the version.
  unsigned traits = 0;
  std::string_view without;  // What `status` cannot tell where it cannot be read.
  std::string_view field_selector;
  std::array<std::string_view, 2> older_groups;  // Where an older cluster may serve it.

  bool is(Trait trait) const { return (traits & trait) != 0; }
  // An empty name is for all namespaces. Any other must be a valid one.
  std::string path(const std::string& namespace_name = "") const {
    return std::string(group) + (namespace_name.empty() ? "/" : "/namespaces/" + namespace_name + '/') +
           std::string(plural);
  }
};

inline constexpr std::string_view kDevicesGroup = "/apis/resource.k8s.io/v1";
inline constexpr unsigned kOfDevices = Resource::kOptional | Resource::kDispensable;
inline constexpr unsigned kOfOthers = Resource::kDispensable | Resource::kForItsPods;
inline constexpr unsigned kCustom = Resource::kNamespaced | Resource::kOptional | Resource::kBulky;

// Those that the engine is told of. DeviceClasses say how pods are to be read, and so come before them.
inline constexpr auto kResources = std::to_array<Resource>({
    {"Node", "nodes", "/api/v1", 0, "GPUs, reservations and start times are not known"},
    {"Namespace", "namespaces", "/api/v1", Resource::kForTenants, "each is taken to be a tenant by itself"},
    {"ResourceSlice", "resourceslices", kDevicesGroup, kOfDevices,
     "GPUs that come through Dynamic Resource Allocation are not counted"},
    {"DeviceClass", "deviceclasses", kDevicesGroup, kOfDevices, "requests for devices may be misread"},
    {"DeviceTaintRule",
     "devicetaintrules",
     kDevicesGroup,
     kOfDevices,
     "devices that they taint are shown as free",
     "",
     {"/apis/resource.k8s.io/v1beta2", "/apis/resource.k8s.io/v1alpha3"}},
    // Under this selector, a pod that finishes is reported as deleted.
    {"Pod", "pods", "/api/v1", Resource::kNamespaced, "other jobs, free GPUs and start times are not known",
     "status.phase!=Succeeded,status.phase!=Failed"},
    {"RayCluster", "rayclusters", "/apis/ray.io/v1", kCustom, "gangs cannot be planned without theirs"},
    {"RayJob", "rayjobs", "/apis/ray.io/v1", kCustom,
     "their limits may be missed, and jobs that have ended taken for live ones"},
    {"Job", "jobs", "/apis/batch/v1", Resource::kNamespaced | Resource::kBulky | kOfOthers,
     "their gangs cannot be planned, and their limits may be missed"},
    {"LeaderWorkerSet", "leaderworkersets", "/apis/leaderworkerset.x-k8s.io/v1", kCustom | kOfOthers,
     "a leader's workers are taken to be like it"},
    {"PodDisruptionBudget", "poddisruptionbudgets", "/apis/policy/v1", Resource::kNamespaced,
     "pods that they protect may be shown as victims"},
    {"ResourceClaim", "resourceclaims", kDevicesGroup, Resource::kNamespaced | kOfDevices,
     "claimed GPUs may be shown as free"},
    {"ResourceClaimTemplate", "resourceclaimtemplates", kDevicesGroup, Resource::kNamespaced | kOfDevices,
     "a pod whose claims are yet to be made may seem to need no GPU"},
});

consteval const Resource& resource_named(std::string_view kind) {
  size_t row = 0;
  while (kResources.at(row).kind != kind) ++row;
  return kResources.at(row);
}

}  // namespace rayberth
