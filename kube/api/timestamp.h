#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace rayberth {

// RFC 3339, to the second.
std::optional<std::chrono::system_clock::time_point> parse_timestamp(const std::string& text);
// As in an HTTP header.
std::optional<std::chrono::system_clock::time_point> parse_http_date(const std::string& text);
std::string format_timestamp(std::chrono::system_clock::time_point time);

}  // namespace rayberth
