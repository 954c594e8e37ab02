#include "text/odd_spaces.h"

#include <array>

#include <fmt/format.h>

namespace rayberth {
namespace {

// In UTF-8, by its code, and in words.
constexpr auto kOddSpaces = std::to_array<std::array<std::string_view, 3>>({
    {"\u00A0", "00A0", "a no-break space"},
    {"\u2002", "2002", "an en space"},
    {"\u2003", "2003", "an em space"},
    {"\u2007", "2007", "a figure space"},
    {"\u2009", "2009", "a thin space"},
    {"\u200B", "200B", "a zero-width space"},
    {"\u202F", "202F", "a narrow no-break space"},
    {"\u2060", "2060", "a word joiner"},
    {"\u3000", "3000", "an ideographic space"},
    {"\uFEFF", "FEFF", "a zero-width no-break space"},
});

}  // namespace

std::string OddSpace::name() const {
  return fmt::format("{} (U+{})", kind, code);
}

std::optional<OddSpace> find_odd_space(std::string_view text, size_t from) {
  for (size_t at = from; at < text.size(); ++at) {
    if (static_cast<unsigned char>(text[at]) < 0xC2) continue;
    for (const auto& [bytes, code, kind] : kOddSpaces) {
      if (text.substr(at).starts_with(bytes)) return OddSpace{at, at + bytes.size(), code, kind};
    }
  }
  return std::nullopt;
}

std::string odd_space_hint(std::string_view text, int line) {
  std::string hint;
  for (int number = 1; number <= line && !text.empty(); ++number) {
    const std::string_view whole = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(whole.size() + 1, text.size()));
    if (const auto odd = find_odd_space(whole.substr(0, whole.find('#'))))
      hint = fmt::format("; line {} has {}, which does not count as a space", number, odd->name());
  }
  return hint;
}

}  // namespace rayberth
