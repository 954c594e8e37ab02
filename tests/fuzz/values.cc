// Targets for the small languages that users write in.

#include <cmath>

#include "document/read.h"
#include "kube/api/quantity.h"
#include "labels/annotations.h"
#include "labels/node_facts.h"
#include "labels/pins.h"
#include "labels/ray_start.h"
#include "labels/settings.h"
#include "labels/shell.h"
#include "tests/fuzz/targets.h"

namespace rayberth {
namespace {

// YAML does not keep the spelling of a number.
Json by_value(Json value) {
  if (value.is_number()) return parse_number(value.scalar()).value_or(0) + 0.0;
  if (value.is_array()) {
    for (Json& item : value.edit_items()) item = by_value(item);
  } else if (value.is_object()) {
    for (Json::Member& member : value.edit_members()) member.value = by_value(member.value);
  }
  return value;
}

// Which of the key's prefixes the glob so far can match.
bool glob_matches(std::string_view glob, std::string_view key) {
  std::vector<bool> reached(key.size() + 1);
  reached[0] = true;
  for (const char c : glob) {
    std::vector<bool> next(reached.size());
    for (size_t i = 0; i < next.size(); ++i) {
      next[i] = c == '*' ? reached[i] || (i > 0 && next[i - 1])
                         : i > 0 && reached[i - 1] && (c == '?' || c == key[i - 1]);
    }
    reached = next;
  }
  return reached.back();
}

// Each command's words, but for a `--labels=`.
std::vector<Strings> other_words(std::string_view script) {
  std::vector<Strings> commands;
  for (const ShellCommand& command : split_commands(script)) {
    commands.emplace_back();
    for (const ShellWord& word : command) {
      if (!word.text.starts_with("--labels=")) commands.back().push_back(word.text);
    }
  }
  return commands;
}

Container container_running(const std::string& generated, const std::string& script) {
  return {.command = {"/bin/bash", "-c"},
          .args = {script},
          .env = {{std::string(kGeneratedCommandVariable), generated}}};
}

}  // namespace

void fuzz_document(std::string_view input) {
  if (const auto sent = parse_json(input)) {
    // Only a file's numbers must fit a double.
    const auto file = parse_json_stream(input);
    promise(file ? file->size() == 1 && file->front() == *sent : file.error().message.contains("overflow"),
            "the two JSON parsers agree");
    promise(parse_json_dump(input, {}, [](const Json&) { return false; }) == std::vector<Json>(1, *sent),
            "a dump keeps the items that are not taken");
  }
  Json::Array items;
  if (const auto rest = parse_json_list(input, {}, [&](const Json& item) { items.push_back(item); })) {
    Result<Json> whole = parse_json(input);
    promise(whole && (repeats_a_key(*whole) || (*whole)["items"].items() == items),
            "a list's items are handed over once each");
    whole->erase("items");
    promise(to_json(*whole) == to_json(*rest), "the rest of a list is kept");
  }
  for (const Json& document : parse_documents(input).value_or(std::vector<Json>())) {
    promise(parse_json_stream(to_json(document)).has_value(), "the JSON written can be read");
    if (!document.is_object() || repeats_a_key(document)) continue;
    const auto again = parse_document(to_yaml(document));
    promise(again && by_value(*again) == by_value(document), "the YAML written reads back the same");
  }
}

void fuzz_quantity(std::string_view input) {
  const auto amount = parse_quantity(input);
  if (!amount) return;
  promise(*amount >= 0 && *amount <= kMaxMilli, "an amount is in range");
  promise(parse_quantity(fmt::format("{}m", *amount)) == amount, "an amount reads back the same");
  const size_t suffix = std::min(input.find_first_not_of("+0123456789."), input.size());
  const std::string_view unit = input.substr(suffix);
  const bool binary = unit.ends_with('i');
  const size_t power = unit.size() == (binary ? 2 : 1)
                           ? std::string_view(binary ? "...KMGTPE" : "numkMGTPE").find(unit[0])
                           : 9;
  long double expected =
      std::strtold(std::string(power < 9 ? input.substr(0, suffix) : input).c_str(), nullptr) * 1000;
  if (power < 9)
    expected *= std::pow(binary ? 1024.0L : 1000.0L, static_cast<int>(power) - (power < 3 ? 3 : 2));
  expected = std::min<long double>(expected, kMaxMilli);
  promise(std::abs(*amount - expected) <= 1 + (expected * 1e-15L), "floating point gives about the same");
}

// A pod's spec, with a node's `labels` and a `labelSelector` beside its own keys.
void fuzz_selector(std::string_view input) {
  std::ignore = decode(parse_json(input).value_or(Json()), [](const Json& spec) {
    const NodeConstraint constraint = decode_node_constraint(spec);
    const StringMap labels = spec["labels"].string_map();
    const LabelSettings settings;
    const Location pinned = pinned_by(constraint, settings.keys);
    for (const LocationField& field : kLocationFields)
      promise(is_label_value(pinned.*field.value), "a pin is a label value");
    const auto allows = [&](const Term& term) { return NodeConstraint{{term}}.matches("n", labels); };
    promise(constraint.matches("n", labels) == std::ranges::any_of(constraint.terms, allows),
            "terms are alternatives");
    for (const Term& term : constraint.terms) {
      for (const auto& [key, value] : allows(term) ? labels : StringMap()) {
        promise(admits(term, key, &value), "a matching node's labels are admitted");
        promise(has(listed_values(term, key).value_or(Strings{value}), value),
                "a matching node's values are listed");
      }
    }
    facts_of({.name = "n", .labels = labels}, settings.keys);
    selects(spec["labelSelector"], labels);
  });
}

// The annotation's value, and on the next line a label key.
void fuzz_glob(std::string_view input) {
  const Strings lines = split(input, '\n');
  if (lines.size() < 2 || !is_label_key(lines[1])) return;
  const auto directives = parse_directives({{"rayberth.io/copy-pod-labels", lines[0]}});
  if (!directives) return;
  const bool expected = std::ranges::any_of(
      split(lines[0], ','), [&](const std::string& glob) { return glob_matches(glob, lines[1]); });
  promise(matches_any(directives->copy_pod_labels, lines[1]) == expected, "a glob means what the docs say");
}

// Between the marks @: labels to set, the script before the generated command, that command, and the rest.
void fuzz_ray_start(std::string_view input) {
  Strings parts(1);
  for (const char c : input) c == '@' && parts.size() < 4 ? parts.emplace_back() : parts.back() += c;
  parts.resize(4);
  const std::string& generated = parts[2];
  const std::string script = parts[1] + generated + parts[3];
  const RayStart start = inspect_start(container_running(generated, script));
  if (!start.editable) return;

  StringMap labels = parse_pairs(parts[0]);
  const std::string edited = with_labels(generated, labels);
  std::erase_if(
      labels, [](const auto& label) { return !is_label_key(label.first) || !is_label_value(label.second); });
  const std::string edited_script =
      start.argument ? std::string(script).replace(start.offset, generated.size(), edited) : script;
  promise(other_words(edited) == other_words(generated) && other_words(edited_script) == other_words(script),
          "only the labels change");
  const RayStart after = inspect_start(container_running(edited, edited_script));
  promise(after.editable && after.labels == labels, "Ray gets exactly the valid labels");
  promise(with_labels(edited, labels) == edited, "a second pass changes nothing");
}

}  // namespace rayberth
