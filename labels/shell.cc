#include "labels/shell.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace rayberth {
namespace {

constexpr std::string_view kSeparators = ";&|()<>\n";
constexpr std::string_view kBlanks = " \t";

// The characters that are more than themselves in some part of a word.
constexpr auto kIsSpecial = [] {
  std::array<bool, 256> table{};
  for (const std::string_view some : {kSeparators, kBlanks, std::string_view("'\"$`\\")}) {
    for (const char c : some) table[static_cast<uint8_t>(c)] = true;
  }
  return table;
}();

bool is_special(char c) {
  return kIsSpecial[static_cast<uint8_t>(c)];
}

bool ends_a_word(char c) {
  return is_special(c) && (c == ' ' || kBlanks.contains(c) || kSeparators.contains(c));
}

class Lexer {
 public:
  explicit Lexer(std::string_view script) : script_(script) {}

  std::vector<ShellCommand> commands() {
    std::vector<ShellCommand> result;
    // Gathered here, so that each command is allocated once, at its full size.
    ShellCommand words;
    words.reserve(16);
    const auto end_command = [&] {
      if (!words.empty())
        result.emplace_back(std::move_iterator(words.begin()), std::move_iterator(words.end()));
      words.clear();
    };
    while (!done()) {
      if (peek() == ' ' || peek() == '\t') {
        ++at_;
      } else if (ahead("\\\n")) {
        at_ += 2;
      } else if (peek() == '#') {
        at_ = script_.find('\n', at_);
      } else if (ends_a_word(peek())) {
        ++at_;
        end_command();
      } else {
        words.push_back(word());
      }
    }
    end_command();
    return result;
  }

 private:
  bool done() const { return at_ >= script_.size(); }
  char peek() const { return script_[at_]; }
  bool ahead(std::string_view text) const { return script_.substr(at_).starts_with(text); }

  ShellWord word() {
    ShellWord result{.begin = at_};
    char quote = 0;
    while (!done() && (quote != 0 || !ends_a_word(peek()))) {
      const char c = peek();
      if (!is_special(c)) {
        plain_run(result);
      } else if (quote != 0 ? c == quote : c == '\'' || c == '"') {
        quote = quote == 0 ? c : '\0';
        ++at_;
      } else if (ahead("$(")) {
        substitution(result, '(', ')');  // The kubelet expands $(NAME) even within single quotes.
      } else if (quote != '\'' && ahead("${")) {
        substitution(result, '{', '}');
      } else if (quote != '\'' && c == '\\') {
        escape(result, quote);
      } else {
        result.expands |= quote != '\'' && (c == '$' || c == '`');
        result.text += script_[at_++];
      }
    }
    result.unclosed |= quote != 0;
    result.end = at_;
    return result;
  }

  void plain_run(ShellWord& word) {
    const std::string_view rest = script_.substr(at_);
    const std::string_view run(rest.begin(), std::ranges::find_if(rest, is_special));
    word.text += run;
    at_ += run.size();
  }

  void escape(ShellWord& word, char quote) {
    ++at_;
    if (done()) {
      word.unclosed = true;
      return;
    }
    if (quote == '"' && !std::string_view("$`\"\\\n").contains(peek())) word.text += '\\';
    if (peek() != '\n') word.text += peek();
    ++at_;
  }

  void substitution(ShellWord& word, char open, char close) {
    word.expands = true;
    word.text += script_[at_++];
    for (int depth = 0; !done();) {
      const char c = script_[at_++];
      word.text += c;
      if (c == open) ++depth;
      if (c == close && --depth == 0) return;
    }
    word.unclosed = true;
  }

  std::string_view script_;
  size_t at_ = 0;
};

}  // namespace

std::vector<ShellCommand> split_commands(std::string_view script) {
  if (script.size() > kLongestScript) return {};
  return Lexer(script).commands();
}

}  // namespace rayberth
