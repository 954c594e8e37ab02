#include <boost/locale/encoding_utf.hpp>

#include "document/read.h"
#include "text/odd_spaces.h"

namespace rayberth {
namespace {

namespace utf = boost::locale::utf;

// Windows PowerShell writes UTF-16 when output is redirected to a file.
Result<std::string> from_utf16(std::string_view bytes) {
  const size_t high = bytes.starts_with("\xFF\xFE") ? 1 : 0;
  if (bytes.size() % 2 != 0) return fail("the file starts as UTF-16 but ends in half a character");
  std::u16string units;
  for (size_t i = 2; i < bytes.size(); i += 2) {
    units += static_cast<char16_t>((static_cast<uint8_t>(bytes[i + high]) << 8) |
                                   static_cast<uint8_t>(bytes[i + 1 - high]));
  }
  try {
    return boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {
    return fail("the file starts as UTF-16 but is not valid UTF-16");
  }
}

// UTF-8 with no byte order marks and with \n for every line end.
Result<std::string> normalise(std::string_view bytes) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  const auto is_ordinary = [](unsigned char c) { return c > 0 && c < 0x80 && c != '\r'; };
  std::string text;
  text.reserve(bytes.size());
  for (const char* next = bytes.begin(); next != bytes.end();) {
    const char* start = std::find_if_not(next, bytes.end(), is_ordinary);
    text.append(std::exchange(next, start), start);
    if (next == bytes.end()) break;
    const utf::code_point code = utf::utf_traits<char>::decode(next, bytes.end());
    if (code == utf::illegal || code == utf::incomplete || code == 0) {
      return std::unexpected(Error{"this is not UTF-8 text; save the file as UTF-8",
                                   static_cast<int>(std::ranges::count(text, '\n')) + 1});
    }
    const std::string_view character(start, next);
    if (code == '\r') {
      if (next == bytes.end() || *next != '\n') text += '\n';
    } else if (character != kMark || !(text.empty() || text.ends_with('\n'))) {
      text += character;  // A mark can start any line, where files were concatenated.
    }
  }
  return text;
}

// JSON opens with a bracket and then a quoted key, and has no line that is a comment or a document's mark.
bool is_json(std::string_view text) {
  const size_t first = text.find_first_not_of("[{ \t\n");
  return first < text.size() && text[first] == '"' && trim(text.substr(0, first)).ends_with('{') &&
         !text.contains("\n---") && !text.contains("\n#");
}

Result<std::vector<Json>> as_json_or_yaml(std::string_view text, const auto& read_json) {
  if (!is_json(text)) return parse_yaml_stream(text);
  Result<std::vector<Json>> values = read_json();
  if (!values && values.error().line > 0) values.error().message += odd_space_hint(text, values.error().line);
  return values;
}

}  // namespace

Result<std::string> to_plain_text(std::string_view bytes) {
  if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF")) return normalise(bytes);
  const auto converted = from_utf16(bytes);
  return converted ? normalise(*converted) : converted;
}

Result<std::vector<Json>> parse_documents(std::string_view bytes) {
  const auto text = to_plain_text(bytes);
  if (!text) return failure(text);
  return as_json_or_yaml(*text, [&] { return parse_json_stream(*text); });
}

Result<std::vector<Json>> parse_dump(std::string_view text, const JsonOptions& options,
                                     const ItemFilter& take) {
  return as_json_or_yaml(text, [&] { return parse_json_dump(text, options, take); });
}

Result<Json> parse_document(std::string_view bytes) {
  auto documents = parse_documents(bytes);
  if (!documents) return failure(documents);
  if (documents->size() > 1) {
    return std::unexpected(Error{"expected one document, found a second", (*documents)[1].line()});
  }
  return documents->empty() ? Json() : std::move(documents->front());
}

}  // namespace rayberth
