#include "text/escape.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include <boost/locale/utf.hpp>
#include <fmt/core.h>

namespace rayberth {
namespace {

namespace utf = boost::locale::utf;

// YAML reads JSON's strings too, provided that the characters it cannot hold, or takes for line ends,
// are escaped.
bool needs_escape(utf::code_point code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || code == 0x2028 || code == 0x2029 ||
         code == 0xFEFF || code == 0xFFFE || code == 0xFFFF;
}

constexpr auto kIsPlain = [] {
  std::array<bool, 256> table{};
  for (size_t c = ' '; c < 0x7F; ++c) table[c] = c != '"' && c != '\\';
  return table;
}();

}  // namespace

void append_quoted(std::string_view text, std::string& out) {
  out += '"';
  for (const char* next = text.begin(); next != text.end();) {
    const char* start =
        std::find_if_not(next, text.end(), [](char c) { return kIsPlain[static_cast<uint8_t>(c)]; });
    out.append(next, static_cast<size_t>(start - next));
    next = start;
    if (next == text.end()) break;
    const utf::code_point code = utf::utf_traits<char>::decode(next, text.end());
    if (code == utf::illegal || code == utf::incomplete) {
      out += "\\ufffd";
      next = start + 1;
    } else if (code == '"' || code == '\\') {
      out += {'\\', *start};
    } else if (code == '\n' || code == '\t') {
      out += code == '\n' ? "\\n" : "\\t";
    } else if (needs_escape(code)) {
      out += fmt::format("\\u{:04x}", code);
    } else {
      out.append(start, next);
    }
  }
  out += '"';
}

}  // namespace rayberth
