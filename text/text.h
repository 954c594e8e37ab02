#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rayberth {

using Strings = std::vector<std::string>;
using StringMap = std::map<std::string, std::string, std::less<>>;

// The value under `key`, or an empty string.
const std::string& value_of(const StringMap& map, std::string_view key);

template <class Range, class Value>
bool has(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
constexpr bool is_alphanumeric(char c) {
  return is_digit(c) || is_letter(c);
}
bool is_digits(std::string_view text);

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string upper(std::string_view text);

// The parts between separators, trimmed. Empty parts are kept; empty text has no parts.
Strings split(std::string_view text, char separator);
std::string join(const Strings& parts, std::string_view separator);

// A decimal integer that fills the whole text.
std::optional<int64_t> parse_integer(std::string_view text);
// A finite decimal number that fills the whole text.
std::optional<double> parse_number(std::string_view text);

// A user's text, quoted, escaped and shortened for a message.
std::string quote(std::string_view text);

// The candidate that the fewest edits turn `text` into, ignoring letter case.
std::string nearest(std::string_view text, const Strings& candidates);
size_t edit_distance(std::string_view from, std::string_view to);

using KeySink = std::function<void(const std::string&)>;

template <class Map>
Strings keys_of(const Map& map) {
  Strings keys;
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

}  // namespace rayberth
