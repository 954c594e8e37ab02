#include "webhook/ray_cluster_cache.h"

namespace rayberth {

RayClusterCache::RayClusterCache(ApiClient& client, const Config& config,
                                 std::function<void(const Json&)> on_seen)
    : config_(&config),
      on_seen_(std::move(on_seen)),
      watch_(client, options_for(resource_named("RayCluster")),
             {[this](const Json& object) { put(object); }, scoped_uid_of, keys_in(clusters_),
              [this](const std::string& uid) { clusters_.erase(uid); }}) {}

void RayClusterCache::put(const Json& object) {
  clusters_[scoped_uid_of(object)] = decode_owner_rules(object, *config_);
  on_seen_(object);
}

const OwnerRules* RayClusterCache::find(const std::string& uid) const {
  const auto found = clusters_.find(uid);
  return found == clusters_.end() ? nullptr : &found->second;
}

void RayClusterCache::note_absent(const std::string& uid) {
  constexpr size_t kMostAbsent = 4096;
  if (absent_.size() == kMostAbsent) absent_.clear();
  absent_.insert(std::hash<std::string>()(uid));
}

}  // namespace rayberth
