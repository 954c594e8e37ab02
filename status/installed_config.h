#pragma once

#include "document/json.h"
#include "placement/workload/settings.h"

// The configuration that `status` and `explain` reckon with.
namespace rayberth {

// The chart's ConfigMap, and the namespace that the documents install it in.
inline constexpr const char* kConfigMapName = "rayberth-config";
inline constexpr const char* kUsualNamespace = "rayberth";

struct ChosenConfig {
  Config config;
  std::string origin;          // In words.
  std::string namespace_name;  // Of the installation, if that is known.
};

// Throws BadValue.
bool is_our_config_map(const Json& config_map);

// Of the one among these ConfigMaps that the installation has made; empty if there is none. Throws BadValue.
std::string namespace_of_installed(const Json::Array& config_maps);

// The file that --config names.
Result<ChosenConfig> given_config(const std::string& path);

// That of one of these ConfigMaps, or else the defaults. `absence` says why there may be none.
ChosenConfig installed_config(const Json::Array& config_maps, const std::string& absence);

}  // namespace rayberth
