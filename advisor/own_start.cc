#include "advisor/own_start.h"

#include <ranges>

#include <boost/algorithm/string/replace.hpp>

#include "labels/ray_start.h"
#include "labels/shell.h"

namespace rayberth {
namespace {

// A script in an argument, and one in that, as after `bash -c`.
constexpr int kDeepest = 2;

bool is_reference(const std::string& word) {
  return word.starts_with('$') && word.contains(kGeneratedCommandVariable) &&
         word.size() <= kGeneratedCommandVariable.size() + 3;
}

bool only_prints(const ShellCommand& command) {
  return !command.empty() && (command[0].text == "echo" || command[0].text == "printf");
}

bool may_be_script(const std::string& word) {
  return word.contains(" start") || word.contains(kGeneratedCommandVariable);
}

// The index of the word after which the options come.
std::optional<size_t> start_in(const ShellCommand& command) {
  for (size_t i = 0; i < command.size(); ++i) {
    const std::string& word = command[i].text;
    // As a whole argument of the container, the variable is a script of its own.
    if (is_reference(word) && (command[i].end > 0 || word.starts_with("$("))) return i;
    if ((word == "ray" || word.ends_with("/ray")) && i + 1 < command.size() && command[i + 1].text == "start")
      return i + 1;
  }
  return std::nullopt;
}

// One option, in the words from `first` to `last`.
struct Span {
  size_t first = 0;
  size_t last = 0;
  std::string name;  // Empty for a word that is no option.
  OwnStart::Option option;
};

std::vector<Span> spans_in(const ShellCommand& words, size_t start) {
  std::vector<Span> spans;
  for (size_t i = start + 1; i < words.size(); ++i) {
    Span& span = spans.emplace_back(i, i);
    const std::string& text = words[i].text;
    span.option.expands = words[i].expands || text.contains("$(");
    if (!text.starts_with("--")) continue;
    const size_t equals = std::min(text.find('='), text.size());
    span.name = text.substr(2, equals - 2);
    const auto has_next = [&] { return i + 1 < words.size() && !words[i + 1].text.starts_with("--"); };
    std::string& value = span.option.value;
    if (equals < text.size()) {
      value = text.substr(equals + 1);
    } else if (span.name != "head" && span.name != "block" && has_next()) {
      value = words[++i].text;
      span.option.expands = words[i].expands || value.contains("$(");
    } else {
      value = "true";
    }
    // JSON that lacks its quotes was meant as one value.
    while (value.starts_with('{') && !value.ends_with('}') && has_next()) value += ' ' + words[++i].text;
    span.last = i;
  }
  return spans;
}

OwnStart read_start(const ShellCommand& command, size_t at, std::string_view script) {
  OwnStart start;
  const ShellWord& word = command[at];
  start.extends = is_reference(word.text);
  // The kubelet puts the text of $(NAME) in the script before any shell reads it.
  const bool is_read_again =
      word.text.starts_with("$(") || std::ranges::any_of(command, [](const ShellWord& other) {
        return other.text == "eval" ||
               (other.text.starts_with('-') && other.text.size() < 5 && other.text.ends_with('c'));
      });
  if (start.extends && !is_read_again)
    start.bare_reference = script.substr(word.begin, word.end - word.begin);
  for (Span& span : spans_in(command, at)) {
    start.has_hidden_options |= span.name.empty() && span.option.expands;
    if (!span.name.empty()) start.options[span.name] = std::move(span.option);
  }
  return start;
}

void collect(const ShellCommand& command, std::string_view script, int depth, std::vector<OwnStart>& found) {
  if (only_prints(command)) return;
  if (const auto at = start_in(command)) return found.push_back(read_start(command, *at, script));
  for (const ShellWord& word : command) {
    if (depth == 0 || !may_be_script(word.text)) continue;
    for (const ShellCommand& inner : split_commands(word.text)) collect(inner, word.text, depth - 1, found);
  }
}

ShellCommand as_words(const Strings& command, const Strings& args) {
  ShellCommand words;
  size_t length = 0;
  for (const Strings* part : {&command, &args}) {
    for (const std::string& text : *part) {
      length += text.size() + 1;
      if (length > kLongestScript) return {};
      words.push_back({.text = text});
    }
  }
  return words;
}

// `word` is the new option, or empty.
bool rewrite(std::string& script, const std::string& option, const std::string& word, int depth) {
  for (const ShellCommand& command : split_commands(script)) {
    if (only_prints(command)) continue;
    if (const auto at = start_in(command)) {
      const std::vector<Span> spans = spans_in(command, *at);
      for (const Span& span : spans | std::views::reverse) {
        const size_t from = command[span.first - 1].end;
        if (span.name == option) script.erase(from, command[span.last].end - from);
      }
      if (!word.empty()) script.insert(command[*at].end, ' ' + shell_quoted(word));
      return true;
    }
    for (const ShellWord& outer : command) {
      std::string inner = outer.text;
      if (depth == 1 || !may_be_script(inner) || !rewrite(inner, option, word, depth - 1)) continue;
      script.replace(outer.begin, outer.end - outer.begin, shell_quoted(inner));
      return true;
    }
  }
  return false;
}

}  // namespace

std::optional<OwnStart> find_own_start(const Container& container) {
  std::vector<OwnStart> found;
  collect(as_words(container.command, container.args), "", kDeepest, found);
  return found.size() == 1 ? std::optional(std::move(found[0])) : std::nullopt;
}

void set_start_option(Json& container, const std::string& option, const std::string& value) {
  const std::string word = value.empty() ? "" : format_option(option, value);
  Strings command = container["command"].strings();
  Strings args = container["args"].strings();
  const ShellCommand words = as_words(command, args);
  if (const auto at = start_in(words)) {
    command.clear();
    args.clear();
    for (size_t i = 0; i <= *at; ++i) command.push_back(words[i].text);
    if (!word.empty()) args.push_back(word);
    for (const Span& span : spans_in(words, *at)) {
      for (size_t i = span.first; i <= span.last && span.name != option; ++i) args.push_back(words[i].text);
    }
  } else {
    for (Strings* part : {&command, &args}) {
      for (std::string& script : *part) rewrite(script, option, word, kDeepest);
    }
  }
  for (const auto& [key, list] : {std::pair{"command", &command}, {"args", &args}}) {
    if (!list->empty() || !container[key].is_null()) container.edit(key) = *list;
  }
}

std::string shell_quoted(std::string_view text) {
  const auto is_plain = [](char c) {
    return is_alphanumeric(c) || std::string_view("-_=.,/:+@").contains(c);
  };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  return fmt::format("'{}'", boost::replace_all_copy(std::string(text), "'", R"('\'')"));
}

std::string format_option(const std::string& option, const std::string& value) {
  const bool takes_boolean = option.starts_with("include-") || option == "log-color";
  return lower(value) == "true" && !takes_boolean ? "--" + option : fmt::format("--{}={}", option, value);
}

}  // namespace rayberth
