#include "status/installed_config.h"

#include "input/config.h"

namespace rayberth {

namespace {

// Any tenant can make one of that name, but hardly before the installation did.
const Json& installed_one(const Json::Array& config_maps) {
  return *std::ranges::min_element(config_maps, {}, [](const Json& config_map) {
    const Json& metadata = config_map["metadata"];
    return std::pair(metadata["namespace"].str() != kUsualNamespace, metadata["creationTimestamp"].str());
  });
}

}  // namespace

std::string namespace_of_installed(const Json::Array& config_maps) {
  return config_maps.empty() ? "" : installed_one(config_maps)["metadata"]["namespace"].str();
}

bool is_our_config_map(const Json& config_map) {
  const Json& metadata = config_map["metadata"];
  if (metadata["name"].str() != kConfigMapName) return false;
  // Reading them here spares installed_config() any doubt of their types.
  metadata["namespace"].str();
  metadata["creationTimestamp"].str();
  return config_map["data"]["config.yaml"].is_string();
}

Result<ChosenConfig> given_config(const std::string& path) {
  auto config = load_config(path);
  if (!config) return failure(config);
  return ChosenConfig{std::move(*config), path};
}

ChosenConfig installed_config(const Json::Array& config_maps, const std::string& absence) {
  if (config_maps.empty())
    return {Config(), fmt::format("the defaults ({}; --config names a file)", absence)};
  const Json& chosen = installed_one(config_maps);
  const std::string& namespace_name = chosen["metadata"]["namespace"].str();
  const std::string name =
      fmt::format("ConfigMap {}{}{}", namespace_name, namespace_name.empty() ? "" : "/", kConfigMapName);
  // The servers can be newer than this program, and know more keys.
  auto config = parse_config(chosen["data"]["config.yaml"].str(), name);
  if (!config)
    return {Config(), fmt::format("the defaults (cannot use {})", config.error().message), namespace_name};
  return {std::move(*config), name, namespace_name};
}

}  // namespace rayberth
