#include "document/editor.h"

#include "text/escape.h"

namespace rayberth {
namespace {

size_t index_of(const std::string& step) {
  return static_cast<size_t>(parse_integer(step).value_or(-1));
}

const Json& child(const Json& parent, const std::string& step) {
  return parent.is_array() ? parent.at(index_of(step)) : parent[step];
}

}  // namespace

Path operator/(Path path, std::string_view key) {
  path.emplace_back(key);
  return path;
}

Path operator/(Path path, size_t index) {
  return std::move(path) / std::to_string(index);
}

const Json& Editor::get(const Path& path) const {
  const Json* value = document_;
  for (const std::string& step : path) value = &child(*value, step);
  return *value;
}

Json& Editor::reach(const Path& path, size_t steps) {
  Json* value = document_;
  for (size_t i = 0; i < steps; ++i) {
    value = value->is_array() ? &value->edit_items().at(index_of(path[i])) : &value->edit(path[i]);
  }
  return *value;
}

void Editor::record(const char* operation, const Path& path, size_t steps, const Json* value,
                    std::string_view last_step) {
  pointer_.clear();
  for (size_t i = 0; i < steps; ++i) {
    pointer_ += '/';
    std::string_view rest = path[i];
    for (;;) {
      const auto* special = std::ranges::find_if(rest, [](char c) { return c == '/' || c == '~'; });
      pointer_.append(rest.begin(), special);
      if (special == rest.end()) break;
      pointer_ += *special == '/' ? "~1" : "~0";
      rest = {special + 1, rest.end()};
    }
  }
  if (patch_.empty()) patch_.reserve(4096);
  patch_.append(patch_.empty() ? "[" : ",").append(R"({"op":")").append(operation).append(R"(","path":)");
  append_quoted(pointer_.append(last_step), patch_);
  if (value != nullptr) append_json(*value, patch_.append(R"(,"value":)"));
  patch_ += '}';
}

void Editor::pin_version(const std::string& resource_version) {
  const Json version = resource_version;
  record("replace", {"metadata", "resourceVersion"}, 2, &version);
}

std::string Editor::take_patch() {
  if (!patch_.empty()) patch_ += ']';
  return std::exchange(patch_, {});
}

void Editor::set(const Path& path, Json value) {
  if (get(path) == value) return;
  // The operation goes at the first step that is missing, and carries all that lies below it.
  size_t steps = 1;
  const Json* parent = document_;
  for (; steps < path.size() && !child(*parent, path[steps - 1]).is_null(); ++steps) {
    parent = &child(*parent, path[steps - 1]);
  }
  const char* operation = parent->is_array() ? "replace" : "add";
  reach(path, path.size()) = std::move(value);
  record(operation, path, steps, &reach(path, steps));
}

void Editor::append(const Path& path, Json value) {
  if (get(path).is_null()) {
    set(path, Json::Array(1, value));
    return;
  }
  record("add", path, path.size(), &value, "/-");
  reach(path, path.size()).edit_items().push_back(std::move(value));
}

void Editor::remove(const Path& path) {
  if (get(path).is_null()) return;
  reach(path, path.size() - 1).erase(path.back());
  record("remove", path, path.size(), nullptr);
}

}  // namespace rayberth
