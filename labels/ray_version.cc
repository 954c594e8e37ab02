#include "labels/ray_version.h"

#include "text/text.h"

namespace rayberth {

std::optional<RayVersion> parse_ray_version(std::string_view text) {
  const Strings parts = split(text.substr(0, text.find_first_not_of("0123456789.")), '.');
  if (parts.size() < 2) return std::nullopt;
  const auto major_number = parse_integer(parts[0]);
  const auto minor_number = parse_integer(parts[1]);
  // A larger first number is a date or a commit.
  if (!major_number || !minor_number || *major_number > 9) return std::nullopt;
  return RayVersion{*major_number, *minor_number};
}

std::optional<RayVersion> version_of_image(std::string_view image) {
  const Strings path = split(image.substr(0, image.find('@')), '/');
  if (path.size() < 2 || path[path.size() - 2] != "rayproject" || !path.back().starts_with("ray"))
    return std::nullopt;
  const size_t colon = path.back().find(':');
  return colon == std::string::npos ? std::nullopt : parse_ray_version(path.back().substr(colon + 1));
}

}  // namespace rayberth
