#include "advisor/wrapped_specs.h"

#include "document/read.h"

namespace rayberth {
namespace {

constexpr int kDeepestText = 2;
constexpr size_t kMostTextBytes = size_t{64} << 20;

// A schema has the key too, but no template right under it.
bool is_spec(const Json& value) {
  const Json& head = value["headGroupSpec"];
  return head.is_object() && head["template"].is_object() && head["template"]["spec"].is_object();
}

const std::string& text_at(const Json& map, std::string_view key) {
  static const std::string none;
  return map.is_object() && map[key].is_string() ? map[key].str() : none;
}

void shift_lines(Json& value, int by) {
  value.set_line(value.line() + by);
  if (value.is_array()) {
    for (Json& item : value.edit_items()) shift_lines(item, by);
  } else if (value.is_object()) {
    for (Json::Member& member : value.edit_members()) shift_lines(member.value, by);
  }
}

}  // namespace

RayManifest WrappedSpec::read() const {
  return path.empty() && is_ray_kind(kind) ? decode_ray_manifest(kind, *owner)
                                           : decode_ray_manifest(kind, *owner, path);
}

std::vector<WrappedSpec> SpecFinder::find(const std::string& kind, const Json& object) {
  WrappedSpec around{kind, text_at(object["metadata"], "name"), &object};
  if (is_ray_kind(kind)) return {around};
  std::vector<WrappedSpec> found;
  walk(object, around, 0, found);
  return found;
}

void SpecFinder::walk(const Json& value, WrappedSpec& around, int texts_deep,
                      std::vector<WrappedSpec>& found) {
  const auto descend = [&](std::string step, const Json& child) {
    around.path.push_back(std::move(step));
    walk(child, around, texts_deep, found);
    around.path.pop_back();
  };
  if (value.is_string()) return walk_text(value, around, texts_deep, found);
  for (size_t i = 0; value.is_array() && i < value.items().size(); ++i)
    descend(std::to_string(i), value.at(i));
  if (!value.is_object()) return;
  if (is_spec(value)) return found.push_back(around);
  if (const std::string& kind = text_at(value, "kind");
      &value != around.owner && !kind.empty() && value["spec"].is_object()) {
    const std::string& name = text_at(value["metadata"], "name");
    WrappedSpec inner{kind, name.empty() ? around.name : name, &value};
    return walk(value, inner, texts_deep, found);
  }
  for (const auto& [key, child] : value.members()) {
    // These hold copies, such as kubectl's record of what was last applied.
    if (key != "metadata" && key != "status") descend(key, child);
  }
}

void SpecFinder::walk_text(const Json& text, const WrappedSpec& around, int texts_deep,
                           std::vector<WrappedSpec>& found) {
  const bool mentions_spec =
      text.str().contains("headGroupSpec:") || text.str().contains(R"("headGroupSpec":)");
  if (!mentions_spec || texts_deep == kDeepestText) return;
  auto documents = parse_documents(text.str());
  if (!documents) return unread_.push_back({documents.error().message, text.line() + documents.error().line});
  for (Json& document : *documents) {
    text_bytes_ += bytes_in_memory(document);
    if (text_bytes_ > kMostTextBytes)
      text.reject("the manifests that are held as text take more than 64 MiB");
    // A block of text starts on the line after its key.
    shift_lines(document, text.line() - (text.str().contains('\n') ? 0 : 1));
    const Json& kept = texts_.emplace_back(std::move(document));
    if (!kept.is_object()) continue;
    WrappedSpec inner{text_at(kept, "kind"), text_at(kept["metadata"], "name"), &kept};
    if (inner.kind.empty()) inner.kind = around.kind;
    if (inner.name.empty()) inner.name = around.name;
    walk(kept, inner, texts_deep + 1, found);
  }
}

size_t bytes_in_memory(const Json& value) {
  size_t bytes = sizeof(Json::Member) + (value.is_string() || value.is_number() ? value.scalar().size() : 0);
  if (value.is_array()) {
    for (const Json& item : value.items()) bytes += bytes_in_memory(item);
  } else if (value.is_object()) {
    for (const auto& [key, member] : value.members()) bytes += key.size() + bytes_in_memory(member);
  }
  return bytes;
}

}  // namespace rayberth
