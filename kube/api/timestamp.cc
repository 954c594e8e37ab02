#include "kube/api/timestamp.h"

#include <array>
#include <ctime>

#include <fmt/chrono.h>

#include "text/text.h"

namespace rayberth {

std::optional<std::chrono::system_clock::time_point> parse_timestamp(const std::string& text) {
  std::tm time{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &time);
  // As Python writes it.
  if (rest == nullptr) rest = strptime(text.c_str(), "%Y-%m-%d %H:%M:%S", &time);
  if (rest == nullptr) return std::nullopt;
  while (*rest == '.' || is_digit(*rest)) ++rest;
  rest = strptime(rest, "%z", &time);
  if (rest == nullptr || *rest != '\0') return std::nullopt;
  const auto offset = time.tm_gmtoff;
  time.tm_year = std::clamp(time.tm_year, 70, 300);  // The clock's range.
  return std::chrono::system_clock::from_time_t(timegm(&time) - offset);
}

std::optional<std::chrono::system_clock::time_point> parse_http_date(const std::string& text) {
  std::tm time{};
  if (strptime(text.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &time) == nullptr) return std::nullopt;
  time.tm_year = std::clamp(time.tm_year, 70, 300);
  return std::chrono::system_clock::from_time_t(timegm(&time));
}

std::string format_timestamp(std::chrono::system_clock::time_point time) {
  return fmt::format("{:%FT%TZ}", fmt::gmtime(time));
}

}  // namespace rayberth
