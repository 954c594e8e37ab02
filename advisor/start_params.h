#pragma once

#include "advisor/own_start.h"

// Three programs read a start parameter, each in its own way. KubeRay pastes it unquoted into a shell script,
// `ray start` parses what the shell makes of that, and Ray's autoscaler parses the text in the manifest.
namespace rayberth {

// Ray's logical resources: CPU, GPU, memory in bytes, and custom ones.
using RayResources = std::map<std::string, double, std::less<>>;

struct ResourceOption {
  std::string_view resource;
  std::string_view option;
};

// The resources that have an option of their own, and may not be in `--resources`.
inline constexpr auto kResourceOptions =
    std::to_array<ResourceOption>({{"CPU", "num-cpus"},
                                   {"GPU", "num-gpus"},
                                   {"memory", "memory"},
                                   {"object_store_memory", "object-store-memory"}});

// The option that carries a resource: one of those, or `resources`.
std::string_view option_for(std::string_view resource);

// The whole number that a value such as `4`, `500m` or `8Gi` stands for.
std::optional<int64_t> meant_amount(std::string_view text);
// The map that a value of `resources` stands for, however it is quoted.
RayResources meant_resources(std::string_view text);
// What the resource options among these stand for. A value that is a variable says nothing.
RayResources meant_by_options(const StringMap& options);
// The custom resources among these as JSON, in whole numbers. Empty if there are none.
std::string custom_resources_json(const RayResources& resources);

// A value that one of the three would not read as it was meant.
struct StartFault {
  enum class Place : uint8_t { kParameter, kResourcesField, kCommand };

  Place place = Place::kParameter;
  std::string key;
  std::string value;
  const Json* at = nullptr;
  std::string problem;
  bool stops_ray = false;
  bool stops_autoscaler = false;
  std::string meant_key;  // For a mistyped one.
};

std::vector<StartFault> find_start_faults(const RayGroup& group, const std::optional<OwnStart>& own,
                                          bool autoscaling);

// The options that `ray start` should get in place of a faulty one. An empty value removes its option.
StringMap mended_options(const StartFault& fault);

}  // namespace rayberth
