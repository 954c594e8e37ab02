#pragma once

#include "document/json.h"

namespace rayberth {

// Keys and list indices, from the root of a document.
using Path = Strings;

Path operator/(Path path, std::string_view key);
Path operator/(Path path, size_t index);

// Changes a document and records the JSON Patch that does the same. The API server fails a request whose
// patch does not apply, even when the webhook may be ignored, so patches are never written by hand.
class Editor {
 public:
  // `document` must outlive the editor.
  explicit Editor(Json& document) : document_(&document) {}

  const Json& document() const { return *document_; }
  const Json& get(const Path& path) const;

  // Each adds the maps that are missing on the way, and records nothing if nothing changes.
  void set(const Path& path, Json value);
  void append(const Path& path, Json value);
  void remove(const Path& path);  // A member of a map.

  // Makes the patch fail on any other version of the Kubernetes object.
  void pin_version(const std::string& resource_version);

  // As JSON, and empty if nothing has changed.
  std::string take_patch();

 private:
  Json& reach(const Path& path, size_t steps);
  void record(const char* operation, const Path& path, size_t steps, const Json* value,
              std::string_view last_step = "");

  Json* document_;
  std::string patch_;    // Without its closing bracket.
  std::string pointer_;  // Kept for its memory.
};

}  // namespace rayberth
