#include "advisor/neighbours.h"

namespace rayberth {

bool Neighbours::wants(std::string_view kind) {
  return has(std::array{"ResourceClaim", "ResourceClaimTemplate", "DeviceClass", "ComputeDomain", "Pod"},
             kind);
}

void Neighbours::add(const std::string& kind, const Json& object) {
  if (!wants(kind)) return;
  const Json* name = &object["metadata"]["name"];
  if (kind == "ComputeDomain") name = &object["spec"]["channel"]["resourceClaimTemplate"]["name"];
  if (kind == "Pod") name = &object["metadata"]["labels"]["ray.io/cluster"];
  if (!name->str().empty()) objects_.emplace(std::pair(kind, name->str()), &object);
}

std::vector<const Json*> Neighbours::find(const std::string& kind, const std::string& name,
                                          const std::string& namespace_name) const {
  std::vector<const Json*> found;
  for (auto [entry, end] = objects_.equal_range({kind, name}); entry != end; ++entry) {
    const std::string& its = (*entry->second)["metadata"]["namespace"].str();
    if (its.empty() || namespace_name.empty() || its == namespace_name) found.push_back(entry->second);
  }
  return found;
}

}  // namespace rayberth
