// JSON that people write. nlohmann's parser is the slower one, but says what it expected at a mistake.

#include <nlohmann/json.hpp>

#include "document/tree_builder.h"

namespace rayberth {
namespace {

// The SAX events carry no position, so the input keeps one as the parser consumes it.
//
// For its error message, nlohmann makes several copies of all that it has read since the last string or
// number began, with eight bytes for a line end. So the input ends early where that would be long.
class Input {
 public:
  explicit Input(std::string_view text) : rest_(text) {}

  bool has_ended() const { return rest_.empty() || is_overlong(); }
  bool is_overlong() const { return stretch_ > kLongestToken; }
  char peek() const { return rest_.front(); }
  void advance() {
    if (peek() == '\n') {
      ++line_ends_;
    } else {
      line_ = line_ends_ + 1;
    }
    rest_.remove_prefix(1);
    ++stretch_;
  }
  void note_token() {
    if (!is_overlong()) stretch_ = 0;
  }
  // Of the last character that was not a line end.
  int line() const { return line_; }

 private:
  std::string_view rest_;
  size_t stretch_ = 0;
  int line_ = 1;
  int line_ends_ = 0;
};

// It is compared only with the end.
struct InputIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  char operator*() const { return input->peek(); }
  bool operator==(const InputIterator& /*end*/) const { return input->has_ended(); }
  InputIterator& operator++() {
    input->advance();
    return *this;
  }

  Input* input = nullptr;
};

class FileEvents {
 public:
  FileEvents(Input& input, TreeBuilder& tree) : input_(&input), tree_(&tree) {}

  bool null() { return tree().add(Json()); }
  bool boolean(bool value) { return tree().add(value); }
  bool number_integer(int64_t value) { return add_token(value); }
  bool number_unsigned(uint64_t value) { return add_token(value); }
  bool number_float(double /*value*/, const std::string& text) { return add_token(Json::Number{text}); }
  bool string(const std::string& value) { return add_token(value); }
  static bool binary(const nlohmann::json::binary_t& /*value*/) { return false; }
  bool start_object(size_t /*size*/) { return tree().open(true); }
  bool start_array(size_t /*size*/) { return tree().open(false); }
  bool end_object() { return tree().close(); }
  bool end_array() { return tree().close(); }

  bool key(const std::string& key) {
    input_->note_token();
    tree().key(key);
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/, const std::exception& error) {
    // nlohmann's text is "[id] parse error at line L, column C: cause; last read: 'input'".
    std::string_view cause = error.what();
    cause = cause.substr(0, cause.find("; last read"));
    const size_t start = cause.find(": ");
    cause.remove_prefix(start == std::string_view::npos ? cause.find("] ") + 2 : start + 2);
    return tree().stop(fmt::format("invalid JSON: {}", cause.substr(0, 200)));
  }

 private:
  TreeBuilder& tree() {
    tree_->set_line(input_->line());
    return *tree_;
  }

  bool add_token(Json value) {
    input_->note_token();
    return tree().add(std::move(value));
  }

  Input* input_;
  TreeBuilder* tree_;
};

Result<Json> read_value(Input& input) {
  const JsonOptions options{.max_values = SIZE_MAX};
  TreeBuilder tree(options);
  FileEvents events(input, tree);
  nlohmann::json::sax_parse(InputIterator{&input}, InputIterator{}, &events,
                            nlohmann::json::input_format_t::json, false);
  if (!input.is_overlong()) return tree.take();
  return std::unexpected(Error{"the JSON has a string, number or gap longer than 3 MiB", input.line()});
}

}  // namespace

Result<std::vector<Json>> parse_json_stream(std::string_view text) {
  Input input(text.substr(0, text.find_last_not_of(" \t\r\n") + 1));
  std::vector<Json> documents;
  while (!input.has_ended()) {
    auto document = read_value(input);
    if (!document) return failure(document);
    documents.push_back(std::move(*document));
  }
  return documents;
}

}  // namespace rayberth
