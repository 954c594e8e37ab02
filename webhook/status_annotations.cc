#include "webhook/status_annotations.h"

#include "labels/annotations.h"

namespace rayberth {

Path annotation_path(std::string_view key) {
  return {"metadata", "annotations", std::string(key)};
}

// Whatever else stands under our prefix is stale or forged. It goes in one step, since a pod can bring many.
void write_status(Editor& editor, const StringMap& present, const StringMap& status) {
  const auto is_stale = [&](const std::string& key) {
    return key.starts_with(kStatusPrefix) && !status.contains(key);
  };
  if (std::ranges::any_of(present, is_stale, &StringMap::value_type::first)) {
    Json::Object kept = editor.get({"metadata", "annotations"}).members();
    std::erase_if(kept, [&](const Json::Member& member) { return is_stale(member.key); });
    editor.set({"metadata", "annotations"}, std::move(kept));
  }
  for (const auto& [key, value] : status) editor.set(annotation_path(key), value);
}

}  // namespace rayberth
