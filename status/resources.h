#pragma once

#include <array>
#include <string>
#include <string_view>

namespace rayberth {

// A kind of object that `status` and `explain` read, and where the API server lists it.
struct Resource {
  enum Trait : uint8_t {
    kNamespaced = 1,
    kOptional = 2,   // A cluster need not serve it.
    kTellsRoom = 4,  // Unless all are seen, nobody can say what fits.
    kHearsay = 8,    // It is read only where room cannot be told.
    kOfSlices = 16,  // It matters only where there are ResourceSlices.
  };

  std::string_view kind;
  std::string_view plural;
  std::string_view group;  // Its path, with the version.
  unsigned traits = 0;
  std::string_view without;  // What is lost where it cannot be read.
  std::string_view field_selector;

  bool is(Trait trait) const { return (traits & trait) != 0; }
  // An empty name is for all namespaces. Any other must be a valid one.
  std::string path(const std::string& namespace_name) const {
    return std::string(group) + (namespace_name.empty() ? "/" : "/namespaces/" + namespace_name + '/') +
           std::string(plural);
  }
};

inline constexpr std::string_view kDevicesGroup = "/apis/resource.k8s.io/v1";

// The engine takes those that kind_named() knows. It needs the DeviceClasses before the pods.
inline constexpr auto kResources = std::to_array<Resource>({
    {"Node", "nodes", "/api/v1", Resource::kTellsRoom, "GPUs, reservations and start times are not known"},
    {"ResourceSlice", "resourceslices", kDevicesGroup, Resource::kOptional,
     "GPUs that come through Dynamic Resource Allocation are not counted"},
    {"DeviceClass", "deviceclasses", kDevicesGroup, Resource::kOptional | Resource::kOfSlices,
     "requests for devices may be misread"},
    {"Pod", "pods", "/api/v1", Resource::kNamespaced | Resource::kTellsRoom,
     "other jobs, free GPUs and start times are not known", "status.phase!=Succeeded,status.phase!=Failed"},
    {"RayCluster", "rayclusters", "/apis/ray.io/v1", Resource::kNamespaced | Resource::kOptional,
     "gangs cannot be planned without theirs"},
    {"RayJob", "rayjobs", "/apis/ray.io/v1", Resource::kNamespaced | Resource::kOptional,
     "their limits may be missed, and jobs that have ended taken for live ones"},
    {"PodDisruptionBudget", "poddisruptionbudgets", "/apis/policy/v1", Resource::kNamespaced,
     "pods that they protect may be shown as victims"},
    {"ResourceClaim", "resourceclaims", kDevicesGroup,
     Resource::kNamespaced | Resource::kOptional | Resource::kOfSlices, "claimed GPUs may be shown as free"},
    {"ResourceClaimTemplate", "resourceclaimtemplates", kDevicesGroup,
     Resource::kNamespaced | Resource::kOptional | Resource::kOfSlices,
     "a pod whose claims are yet to be made may seem to need no GPU"},
    {"Event", "events", "/api/v1", Resource::kNamespaced | Resource::kHearsay,
     "what rayberth last said of a gated job is not known", "reason=GroupWaiting"},
});

}  // namespace rayberth
