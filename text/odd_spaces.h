#pragma once

#include <optional>
#include <string>
#include <string_view>

// Web pages and word processors put in characters that look like a space, or like nothing, and that YAML and
// JSON take for letters.
namespace rayberth {

struct OddSpace {
  size_t begin = 0;
  size_t end = 0;
  std::string_view code;  // Such as `00A0`.
  std::string_view kind;

  // Such as `a no-break space (U+00A0)`.
  std::string name() const;
};

// The first in UTF-8 text, from that byte on.
std::optional<OddSpace> find_odd_space(std::string_view text, size_t from = 0);

// To follow a syntax error: names the last one up to that line, outside comments. Empty if there is none.
std::string odd_space_hint(std::string_view text, int line);

}  // namespace rayberth
