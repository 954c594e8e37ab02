#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "document/json.h"

namespace rayberth {

// Kubernetes' own objects nest about 20 deep, and about 40 with their managed fields.
inline constexpr size_t kMaxDepth = 128;

struct JsonOptions {
  // Bounds the memory of the tree, at about 100 bytes a value.
  size_t max_values = 500'000;
  // Members with these keys are left out when they hold a list or a map.
  std::span<const std::string_view> skipped;
};

// One JSON value, as a program sends it. An error gives the byte, and values have no lines.
Result<Json> parse_json(std::string_view text, const JsonOptions& options = {});

// Empty unless the text is a JSON object of strings.
StringMap parse_string_map(std::string_view text);

using ItemSink = std::function<void(const Json&)>;

// The same for a page of a Kubernetes list, but each of its `items` is handed to `take` and not kept. A
// whole page at once would fragment the heap around whatever `take` allocates. Items that come before
// an error have been handed over.
Result<Json> parse_json_list(std::string_view text, const JsonOptions& options, const ItemSink& take);

// Says whether it has taken the item, which is otherwise kept.
using ItemFilter = std::function<bool(const Json&)>;

// What kubectl printed: values one after another, less those of their `items` that `take` has taken. Only a
// syntax error has a line.
Result<std::vector<Json>> parse_json_dump(std::string_view text, const JsonOptions& options,
                                          const ItemFilter& take);

// The JSON values in a file that a person wrote, one after another, with their lines.
Result<std::vector<Json>> parse_json_stream(std::string_view text);

// YAML documents, with their lines. Aliases and merge keys are expanded, empty documents dropped, and
// plain scalars typed as kubectl types them.
Result<std::vector<Json>> parse_yaml_stream(std::string_view text);

// What kubectl makes of a YAML scalar without quotes.
Json plain_scalar(const std::string& text);

// A file in UTF-8 or UTF-16 with any line ends, as UTF-8 with \n and no byte order mark.
Result<std::string> to_plain_text(std::string_view bytes);

// Such a file's documents, be they JSON or YAML.
Result<std::vector<Json>> parse_documents(std::string_view bytes);

// The same for plain text that kubectl printed. JSON is read as by parse_json_dump().
Result<std::vector<Json>> parse_dump(std::string_view text, const JsonOptions& options,
                                     const ItemFilter& take);

// A file that holds at most one document; null when it holds none.
Result<Json> parse_document(std::string_view bytes);

}  // namespace rayberth
