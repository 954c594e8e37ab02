#pragma once

#include "advisor/ray_manifest.h"

namespace rayberth {

// The other objects that came with a manifest: device claims and their classes, and a dump's pods.
class Neighbours {
 public:
  static bool wants(std::string_view kind);
  // `object` must outlive this. One of a kind that is not wanted is left out. Throws BadValue.
  void add(const std::string& kind, const Json& object);

  // A ComputeDomain goes by the name of the claim template that it makes, and a Pod by its RayCluster's. An
  // object with no namespace is in every one.
  std::vector<const Json*> find(const std::string& kind, const std::string& name,
                                const std::string& namespace_name) const;

 private:
  std::multimap<std::pair<std::string, std::string>, const Json*> objects_;
};

}  // namespace rayberth
