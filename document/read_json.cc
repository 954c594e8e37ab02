// JSON that programs write. Boost's parser is fast, takes no memory of its own, and shows a number's
// spelling.

#include <boost/json/basic_parser_impl.hpp>

#include "document/tree_builder.h"

namespace rayberth {
namespace {

namespace json = boost::json;
using Code = json::error_code;
using Text = json::string_view;

class Events {
 public:
  static constexpr size_t max_array_size = SIZE_MAX;
  static constexpr size_t max_object_size = SIZE_MAX;
  static constexpr size_t max_key_size = kLongestToken;
  static constexpr size_t max_string_size = kLongestToken;

  explicit Events(TreeBuilder* tree) : tree_(tree) {}

  bool on_object_begin(Code& /*code*/) { return tree_->open(true); }
  bool on_array_begin(Code& /*code*/) { return tree_->open(false); }
  bool on_object_end(size_t /*size*/, Code& /*code*/) { return tree_->close(); }
  bool on_array_end(size_t /*size*/, Code& /*code*/) { return tree_->close(); }
  bool on_null(Code& /*code*/) { return tree_->add(Json()); }
  bool on_bool(bool value, Code& /*code*/) { return tree_->add(value); }
  bool on_int64(int64_t value, Text /*text*/, Code& /*code*/) { return tree_->add(value); }
  bool on_uint64(uint64_t value, Text /*text*/, Code& /*code*/) { return tree_->add(value); }
  bool on_double(double /*value*/, Text text, Code& /*code*/) {
    if (text.size() > kLongestToken) return tree_->stop("the JSON has a number longer than 3 MiB");
    return tree_->add(Json::Number{std::string(text)});
  }

  // Text with escapes comes in parts. `size` is that of them all.
  bool on_key_part(Text part, size_t size, Code& code) { return on_string_part(part, size, code); }
  bool on_string_part(Text part, size_t size, Code& /*code*/) {
    if (part.size() == size) parts_.clear();
    parts_ += part;
    return true;
  }
  bool on_key(Text last, size_t size, Code& /*code*/) {
    tree_->key(whole(last, size));
    return true;
  }
  bool on_string(Text last, size_t size, Code& /*code*/) { return tree_->add(whole(last, size)); }

  static bool on_document_begin(Code& /*code*/) { return true; }
  static bool on_document_end(Code& /*code*/) { return true; }
  // The parser has all the text at once, and allows no comments.
  static bool on_number_part(Text /*part*/, Code& /*code*/) { return true; }
  static bool on_comment_part(Text /*part*/, Code& /*code*/) { return true; }
  static bool on_comment(Text /*last*/, Code& /*code*/) { return true; }

 private:
  std::string_view whole(std::string_view last, size_t size) {
    return last.size() == size ? last : parts_.append(last);
  }

  TreeBuilder* tree_;
  std::string parts_;
};

// Reads the value at byte `used`, and moves that past it.
Result<Json> read_next(std::string_view text, size_t& used, const JsonOptions& options,
                       const ItemFilter* sink) {
  TreeBuilder tree(options, sink);
  json::parse_options limits;
  limits.max_depth = kMaxDepth + 1;  // The tree's own limit comes first.
  json::basic_parser<Events> parser(limits, &tree);
  Code code;
  used += parser.write_some(false, text.data() + used, text.size() - used, code);
  if (!tree.error().message.empty()) return tree.take();
  if (code == json::error::string_too_large || code == json::error::key_too_large)
    return fail("the JSON has a string longer than 3 MiB");
  if (code == json::error::incomplete)
    return fail("invalid JSON: it ends early, after {} bytes", text.size());
  if (!code) return tree.take();
  // The text is not quoted, since it can hold a credential.
  return std::unexpected(Error{fmt::format("invalid JSON: {} at byte {}", code.message(), used + 1),
                               static_cast<int>(std::ranges::count(text.substr(0, used), '\n')) + 1});
}

Result<Json> read(std::string_view text, const JsonOptions& options, const ItemFilter* sink) {
  size_t used = 0;
  Result<Json> value = read_next(text, used, options, sink);
  if (value && used < text.size()) return fail("invalid JSON: more follows the value, at byte {}", used + 1);
  return value;
}

}  // namespace

Result<Json> parse_json(std::string_view text, const JsonOptions& options) {
  return read(text, options, nullptr);
}

Result<std::vector<Json>> parse_json_dump(std::string_view text, const JsonOptions& options,
                                          const ItemFilter& take) {
  std::vector<Json> documents;
  for (size_t used = 0; used < text.size();) {
    Result<Json> document = read_next(text, used, options, &take);
    if (!document) return failure(document);
    documents.push_back(std::move(*document));
  }
  return documents;
}

StringMap parse_string_map(std::string_view text) {
  return decode(parse_json(text).value_or(Json()), &Json::string_map).value_or(StringMap());
}

Result<Json> parse_json_list(std::string_view text, const JsonOptions& options, const ItemSink& take) {
  const ItemFilter take_all = [&](const Json& item) {
    take(item);
    return true;
  };
  Result<Json> page = read(text, options, &take_all);
  if (!page) return page;
  const Result<> is_list = decode(*page, [](const Json& rest) { std::ignore = rest["items"].items(); });
  if (!is_list) return failure(is_list);
  page->erase("items");
  return page;
}

}  // namespace rayberth
