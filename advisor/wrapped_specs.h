#pragma once

#include <deque>

#include "advisor/ray_manifest.h"

namespace rayberth {

// A RayCluster's spec, and the object whose annotations apply to it.
struct WrappedSpec {
  std::string kind;
  std::string name;
  const Json* owner = nullptr;
  Path path;  // From the owner. Empty for KubeRay's three kinds, which have it in a known place.

  // Throws BadValue.
  RayManifest read() const;
};

// Finds specs inside any object, such as a RayCronJob or an AppWrapper, and in manifests that it holds as
// text.
class SpecFinder {
 public:
  // The result points into `object` and into this finder. Throws BadValue.
  std::vector<WrappedSpec> find(const std::string& kind, const Json& object);

  // Texts that mention a spec and could not be read, as for the placeholders in them.
  std::vector<Error> take_unread() { return std::exchange(unread_, {}); }

 private:
  void walk(const Json& value, WrappedSpec& around, int texts_deep, std::vector<WrappedSpec>& found);
  void walk_text(const Json& text, const WrappedSpec& around, int texts_deep,
                 std::vector<WrappedSpec>& found);

  std::deque<Json> texts_;
  size_t text_bytes_ = 0;
  std::vector<Error> unread_;
};

// About how much memory a copy takes.
size_t bytes_in_memory(const Json& value);

}  // namespace rayberth
