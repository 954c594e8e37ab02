#include <array>
#include <charconv>
#include <map>
#include <set>
#include <sstream>

#include <boost/locale/encoding_utf.hpp>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "document/read.h"
#include "text/odd_spaces.h"

namespace rayberth {
namespace {

// What aliases may add to a file, counting each value as its text and 64 bytes.
constexpr size_t kMaxAliasBytes = size_t{32} << 20;

std::optional<Json> yaml_number(std::string text) {
  std::erase(text, '_');
  const bool negative = text.starts_with('-');
  std::string_view digits = text;
  if (negative || text.starts_with('+')) digits.remove_prefix(1);
  if (digits.empty() || (!is_digit(digits[0]) && digits[0] != '.')) return std::nullopt;

  int base = digits.size() > 1 && digits[0] == '0' ? 8 : 10;
  std::string_view whole = digits;
  for (const auto& [prefix, radix] : {std::pair{"0x", 16}, {"0o", 8}, {"0b", 2}}) {
    if (!digits.starts_with(prefix)) continue;
    base = radix;
    whole.remove_prefix(2);
  }
  uint64_t integer = 0;
  const auto [end, error] = std::from_chars(whole.begin(), whole.end(), integer, base);
  if (error == std::errc() && end == whole.end()) {
    return Json::Number{fmt::format("{}{}", negative ? "-" : "", integer)};
  }
  if (const auto real = parse_number(digits)) return negative ? -*real : *real;
  return std::nullopt;
}

// The memory that a copy of `value` takes, or more than kMaxAliasBytes when it nests beyond `depth`.
size_t weight(const Json& value, size_t depth) {
  if (depth == 0) return kMaxAliasBytes + 1;
  size_t total = 64;
  if (value.is_string()) total += value.str().size();
  if (value.is_array()) {
    for (const Json& item : value.items()) total += weight(item, depth - 1);
  } else if (value.is_object()) {
    for (const auto& member : value.members()) total += member.key.size() + weight(member.value, depth - 1);
  }
  return total;
}

// One that stands where the syntax wants a space makes a key or a value of something else, often with no
// error. In a value's running text it is meant.
std::optional<OddSpace> misplaced_space(std::string_view plain, bool is_key, bool follows_key) {
  for (auto odd = find_odd_space(plain); odd; odd = find_odd_space(plain, odd->end)) {
    const std::string_view before = plain.substr(0, odd->begin);
    const bool at_an_end = before.empty() || odd->end == plain.size();
    if (at_an_end && (is_key || !plain.contains(' '))) return odd;
    if (!follows_key && (before.empty() || before == "-" || (before.ends_with(':') && !before.contains(' '))))
      return odd;
  }
  return std::nullopt;
}

// Builds documents from yaml-cpp's events. Its own tree shares aliased nodes and ignores merge keys.
class DocumentBuilder final : public YAML::EventHandler {
 public:
  std::vector<Json> take() && { return std::move(documents_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // yaml-cpp reports an endless run of empty documents at a token that it cannot place.
    if (mark.pos == last_start_) throw YAML::ParserException(mark, "unexpected character");
    last_start_ = mark.pos;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(mark, anchor, {}); }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    // yaml-cpp 0.7 makes one Latin-1 byte of each.
    if (tag != "?" && boost::locale::conv::utf_to_utf<char>(text) != text)
      throw YAML::ParserException(mark, R"(write \_ as \u00A0, and \N as \u0085)");
    const bool follows_key = !open_.empty() && open_.back().key && open_.back().key_line == mark.line + 1;
    if (const auto odd = tag == "?" ? misplaced_space(text, wants_key(), follows_key) : std::nullopt) {
      throw YAML::ParserException(
          mark, fmt::format("{} has {}; type an ordinary space, or put the text in quotes if it is meant",
                            quote(text), odd->name()));
    }
    if (wants_key()) open_.back().merging = text == "<<" && (tag == "?" || tag.ends_with(":merge"));
    const bool typed = !wants_key() && (tag == "?" || tag.ends_with(":int") || tag.ends_with(":bool") ||
                                        tag.ends_with(":float"));
    add(mark, anchor, typed ? plain_scalar(text) : text);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw YAML::ParserException(mark, "an alias stands inside its own anchor");
    charge(mark, found->second);
    add(mark, YAML::NullAnchor, found->second);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, Json::Array());
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, Json::Object());
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Container {
    Json value;
    YAML::Mark mark;
    YAML::anchor_t anchor;
    std::optional<std::string> key;
    int key_line = 0;
    bool merging = false;  // The key is << without quotes.
    std::set<std::string> keys;
    std::vector<Json> merged;
  };

  bool wants_key() const { return !open_.empty() && open_.back().value.is_object() && !open_.back().key; }

  void charge(const YAML::Mark& mark, const Json& copied) {
    alias_bytes_ += weight(copied, kMaxDepth + 1 - open_.size());
    if (alias_bytes_ > kMaxAliasBytes) {
      throw YAML::ParserException(mark, fmt::format("aliases expand to more than {} MiB or {} levels",
                                                    kMaxAliasBytes >> 20, kMaxDepth));
    }
  }

  void open(const YAML::Mark& mark, YAML::anchor_t anchor, Json container) {
    if (open_.size() >= kMaxDepth) {
      throw YAML::ParserException(mark, fmt::format("it is nested more than {} levels deep", kMaxDepth));
    }
    open_.push_back({std::move(container), mark, anchor});
  }

  void close() {
    Container done = std::move(open_.back());
    open_.pop_back();
    for (Json& source : done.merged) {
      if (!source.is_object()) throw YAML::ParserException(done.mark, "<< takes a map or a list of maps");
      for (Json::Member& member : source.edit_members()) {
        if (done.keys.insert(member.key).second) done.value.edit_members().push_back(std::move(member));
      }
    }
    add(done.mark, done.anchor, std::move(done.value));
  }

  void add(const YAML::Mark& mark, YAML::anchor_t anchor, Json value) {
    value.set_line(mark.line + 1);
    if (anchor != YAML::NullAnchor) {
      charge(mark, value);
      anchors_[anchor] = value;
    }
    if (open_.empty()) {
      if (!value.is_null()) documents_.push_back(std::move(value));
    } else if (open_.back().value.is_array()) {
      open_.back().value.edit_items().push_back(std::move(value));
    } else {
      add_to_map(open_.back(), mark, std::move(value));
    }
  }

  static void add_to_map(Container& map, const YAML::Mark& mark, Json value) {
    if (!map.key) {
      if (!value.is_string()) throw YAML::ParserException(mark, "a key must be text; is this a template?");
      if (!map.merging && !map.keys.insert(value.str()).second) {
        throw YAML::ParserException(mark, fmt::format("the key {} is given twice", quote(value.str())));
      }
      map.key = value.str();
      map.key_line = value.line();
      return;
    }
    value.set_line(map.key_line);
    if (!std::exchange(map.merging, false)) {
      map.value.edit_members().push_back({std::move(*map.key), std::move(value)});
    } else if (value.is_array()) {
      std::ranges::move(value.edit_items(), std::back_inserter(map.merged));
    } else {
      map.merged.push_back(std::move(value));
    }
    map.key.reset();
  }

  std::vector<Json> documents_;
  std::vector<Container> open_;
  std::map<YAML::anchor_t, Json> anchors_;
  size_t alias_bytes_ = 0;
  int last_start_ = -1;
};

}  // namespace

Json plain_scalar(const std::string& text) {
  static constexpr std::array kTrue = {"y",    "Y",    "yes", "Yes", "YES", "true",
                                       "True", "TRUE", "on",  "On",  "ON"};
  static constexpr std::array kFalse = {"n",     "N",     "no",  "No",  "NO", "false",
                                        "False", "FALSE", "off", "Off", "OFF"};
  static constexpr std::array kNull = {"", "~", "null", "Null", "NULL"};
  if (has(kTrue, text)) return true;
  if (has(kFalse, text)) return false;
  if (has(kNull, text)) return {};
  if (text[0] == '_') return text;
  return yaml_number(text).value_or(text);
}

Result<std::vector<Json>> parse_yaml_stream(std::string_view text) {
  // yaml-cpp accepts a quote that is never closed if the input ends in a line end. A final document
  // marker, which no quoted text may hold, makes that an error.
  std::istringstream input(fmt::format("{}{}...\n", text, text.ends_with('\n') ? "" : "\n"));
  const int last_line = static_cast<int>(std::ranges::count(text, '\n')) + (text.ends_with('\n') ? 0 : 1);
  DocumentBuilder builder;
  try {
    YAML::Parser parser(input);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    std::string cause = error.msg;
    if (cause == YAML::ErrorMsg::DOC_IN_SCALAR) cause = "a quote is never closed";
    if (cause == YAML::ErrorMsg::UNKNOWN_TOKEN)
      cause =
          "nothing can start with " + quote(text.substr(std::min<size_t>(error.mark.pos, text.size()), 1));
    const int line = std::min(error.mark.line + 1, last_line);
    std::string hint = text.contains("\n\t") ? "; indent with spaces, not tabs" : "";
    if (trim(text).starts_with("//")) hint += "; a comment starts with #, not //";
    if (!cause.contains("(U+")) hint += odd_space_hint(text, line);
    return std::unexpected(Error{"invalid YAML: " + cause + hint, line});
  }
  return std::move(builder).take();
}

}  // namespace rayberth
