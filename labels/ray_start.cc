#include "labels/ray_start.h"

#include "document/read.h"
#include "labels/annotations.h"
#include "labels/shell.h"

namespace rayberth {
namespace {

// The words after `ray start`, or after a reference to the generated command.
struct Invocation {
  ShellCommand options;
  bool by_reference = false;
  size_t begin = 0;
  std::optional<size_t>
      script;  // The word of the container's command line that holds it, with nothing between.
};

struct LabelsFlag {
  std::string value;
  size_t begin = 0;
  size_t end = 0;
  bool expands = false;
};

bool is_reference(const std::string& word) {
  return word.starts_with('$') && word.contains(kGeneratedCommandVariable) &&
         word.size() <= kGeneratedCommandVariable.size() + 3;
}

void find_invocations(ShellCommand command, int depth, std::optional<size_t> script,
                      std::vector<Invocation>& found) {
  constexpr int kDeepest = 2;
  for (auto word = command.begin(); word != command.end(); ++word) {
    const bool is_ray = word->text == "ray" || word->text.ends_with("/ray");
    const bool by_reference = is_reference(word->text);
    if (const bool starts = is_ray && word + 1 != command.end() && word[1].text == "start";
        starts || by_reference) {
      const size_t begin = word->begin;
      command.erase(command.begin(), word + (starts ? 2 : 1));
      found.push_back({std::move(command), !starts, begin, script});
      return;
    }
    // A word can be a script itself, as after `bash -c`.
    if (depth < kDeepest &&
        (word->text.contains(" start") || word->text.contains(kGeneratedCommandVariable))) {
      const auto place = depth == 0 ? std::optional<size_t>(word - command.begin()) : std::nullopt;
      for (ShellCommand& inner : split_commands(word->text))
        find_invocations(std::move(inner), depth + 1, place, found);
    }
  }
}

std::vector<Invocation> invocations_in(const Container& container) {
  ShellCommand words;
  words.reserve(4);
  size_t length = 0;
  for (const Strings* part : {&container.command, &container.args}) {
    for (const std::string& text : *part) {
      length += text.size() + 1;
      if (length > kLongestScript) return {};
      words.push_back({.text = text});
    }
  }
  std::vector<Invocation> found;
  find_invocations(std::move(words), 0, std::nullopt, found);
  return found;
}

std::vector<LabelsFlag> labels_flags(const ShellCommand& options) {
  constexpr std::string_view kJoined = "--labels=";
  std::vector<LabelsFlag> flags;
  for (auto word = options.begin(); word != options.end(); ++word) {
    if (word->text.starts_with(kJoined)) {
      flags.push_back({word->text.substr(kJoined.size()), word->begin, word->end, word->expands});
    } else if (word->text == "--labels" && word + 1 != options.end()) {
      flags.push_back({word[1].text, word->begin, word[1].end, word[1].expands});
    }
  }
  return flags;
}

StringMap labels_in(const LabelsFlag& flag) {
  if (!trim(flag.value).starts_with('{')) {
    // Ray strips a pair of quotes that the shell has left.
    const bool quoted = flag.value.size() > 1 && flag.value.starts_with('"') && flag.value.ends_with('"');
    return parse_pairs(quoted ? flag.value.substr(1, flag.value.size() - 2) : flag.value);
  }
  return parse_string_map(flag.value);
}

bool is_plain_list(const LabelsFlag& flag) {
  return !flag.expands && std::ranges::all_of(split(flag.value, ','), [](const std::string& pair) {
    const Strings sides = split(pair, '=');
    return sides.size() == 2 && is_label_key(sides[0]) && is_label_value(sides[1]);
  });
}

// Keys in a file are unknown to us, and a flag of ours would outrank them.
bool reads_labels_file(const ShellCommand& options) {
  return std::ranges::any_of(options,
                             [](const ShellWord& word) { return word.text.starts_with("--labels-file"); });
}

// Whether the text is `ray start` and options, and nothing else, so that one more option is safe.
bool takes_another_option(const std::string& generated, const std::vector<ShellCommand>& commands) {
  if (commands.size() != 1 || !generated.starts_with("ray start") || generated.contains('\n')) return false;
  const ShellCommand& words = commands.front();
  if (words[1].text != "start" || words.back().unclosed) return false;
  if (generated.find_first_not_of(' ', words.back().end) != std::string::npos) return false;
  const auto is_option = [](const ShellWord& word) {
    return word.text.size() > 2 && word.text.starts_with("--") && word.text != "--labels";
  };
  const std::vector<LabelsFlag> flags = labels_flags(words);
  return std::all_of(words.begin() + 2, words.end(), is_option) && !reads_labels_file(words) &&
         flags.size() <= 1 && std::ranges::all_of(flags, is_plain_list);
}

// Finds the argument whose script runs the generated command as written: not in quotes, not in a comment.
void find_verbatim(const Container& container, const Invocation& invocation, const std::string& generated,
                   const ShellWord& last_word, RayStart& start) {
  if (!invocation.script || *invocation.script < container.command.size()) return;
  const size_t argument = *invocation.script - container.command.size();
  const std::string_view rest = std::string_view(container.args[argument]).substr(invocation.begin);
  if (!rest.starts_with(generated)) return;
  if (rest.size() > last_word.end && rest[last_word.end] != ' ') return;
  start.argument = argument;
  start.offset = invocation.begin;
}

}  // namespace

bool runs_ray_start(const Container& container) {
  return !invocations_in(container).empty();
}

RayStart inspect_start(const Container& container) {
  const EnvVar* variable = container.variable(kGeneratedCommandVariable);
  const std::string generated = variable == nullptr ? "" : variable->value;
  const std::vector<ShellCommand> commands = split_commands(generated);
  const std::vector<Invocation> invocations = invocations_in(container);
  const auto generated_flags = commands.empty() ? std::vector<LabelsFlag>() : labels_flags(commands.front());

  RayStart start;
  if (invocations.empty() && !generated_flags.empty()) start.labels = labels_in(generated_flags.back());
  for (const Invocation& invocation : invocations) {
    // Of several flags, Ray reads the last.
    const std::vector<LabelsFlag> own = labels_flags(invocation.options);
    const std::vector<LabelsFlag>& flags = own.empty() && invocation.by_reference ? generated_flags : own;
    if (!flags.empty()) start.labels.merge(labels_in(flags.back()));
  }
  if (invocations.size() != 1 || !takes_another_option(generated, commands)) return start;
  const Invocation& only = invocations.front();
  if (only.by_reference) {
    start.editable = labels_flags(only.options).empty() && !reads_labels_file(only.options);
  } else if (only.options.size() == commands.front().size() - 2) {
    find_verbatim(container, only, generated, commands.front().back(), start);
    start.editable = start.argument.has_value();
  }
  return start;
}

std::string with_labels(const std::string& generated, const StringMap& labels) {
  const std::vector<LabelsFlag> flags = labels_flags(split_commands(generated).front());
  StringMap remaining = labels;
  std::erase_if(remaining, [](const auto& label) {
    return !is_label_key(label.first) || !is_label_value(label.second);
  });
  Strings pairs;
  for (const std::string& pair : flags.empty() ? Strings() : split(flags[0].value, ',')) {
    if (const auto kept = remaining.extract(split(pair, '=').front()))
      pairs.push_back(kept.key() + '=' + kept.mapped());
  }
  if (!remaining.empty()) pairs.push_back(format_pairs(remaining));

  // KubeRay writes each option with a space on both sides.
  const std::string flag = "--labels=" + join(pairs, ",");
  if (flags.empty()) return pairs.empty() ? generated : fmt::format("{} {} ", generated, flag);
  const size_t length = flags[0].end - flags[0].begin;
  if (!pairs.empty()) return std::string(generated).replace(flags[0].begin, length, flag);
  const bool last = flags[0].end + 1 == generated.size();
  return std::string(generated).erase(flags[0].begin - 1, length + (last ? 2 : 1));
}

}  // namespace rayberth
