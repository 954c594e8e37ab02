#pragma once

#include "advisor/ray_manifest.h"

namespace rayberth {

// One change to a manifest. Paths start at RayManifest::root.
struct Edit {
  enum class Kind : uint8_t { kSet, kRemove, kRename, kAppend, kMoveFirst, kReplaceText, kSetOption };

  Kind kind = Kind::kSet;
  Path path;
  Json value;
  std::string subject;  // The text that is replaced, or the option that is set.

  static Edit set(Path at, Json to) { return {Kind::kSet, std::move(at), std::move(to)}; }
  static Edit remove(Path at) { return {Kind::kRemove, std::move(at)}; }
  static Edit rename(Path at, std::string_view key) { return {Kind::kRename, std::move(at), key}; }
  static Edit append(Path list, Json item) { return {Kind::kAppend, std::move(list), std::move(item)}; }
  static Edit move_first(Path item) { return {Kind::kMoveFirst, std::move(item)}; }
  static Edit replace_text(Path at, std::string from, std::string_view to) {
    return {Kind::kReplaceText, std::move(at), to, std::move(from)};
  }
  // In the group's own `ray start`. An empty value removes the option.
  static Edit set_option(const RayGroup& group, std::string_view option, std::string_view to) {
    return {Kind::kSetOption, group.container_path(), to, std::string(option)};
  }
};

// The sentence that users read is made from the edits, so what is advised is what was tried.
struct Fix {
  std::vector<Edit> edits;
  std::string remark;  // What no edit of the manifest can say.

  // Adds later edits, which supersede those that set the same thing.
  void extend(const Fix& later);
};

void apply_fix(const Fix& fix, Json& root);

// Alternatives, as one sentence. `group` is the one that the reader has in mind, or empty.
std::string describe_fixes(const std::vector<Fix>& fixes, const RayManifest& manifest,
                           std::string_view group);

}  // namespace rayberth
