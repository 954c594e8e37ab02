#include "webhook/ray_cluster_cache.h"

namespace rayberth {

RayClusterCache::RayClusterCache(ApiClient& client, const Config& config,
                                 std::function<void(const Json&)> on_seen)
    : config_(&config),
      on_seen_(std::move(on_seen)),
      watch_(client, all_ray_clusters(),
             {
                 .begin_list = [this] { ++list_; },
                 .put = [this](const Json& object) { put(object); },
                 .erase = [this](const Json& object) { clusters_.erase(scoped_uid_of(object)); },
                 .end_list =
                     [this] {
                       std::erase_if(clusters_, [&](const auto& one) { return one.second.list != list_; });
                     },
             }) {}

void RayClusterCache::put(const Json& object) {
  OwnerRules rules = decode_owner_rules(object, *config_);
  Entry& entry = clusters_[scoped_uid_of(object)];
  entry.rules = std::move(rules);
  entry.list = list_;
  on_seen_(object);
}

const OwnerRules* RayClusterCache::find(const std::string& uid) const {
  const auto found = clusters_.find(uid);
  return found == clusters_.end() ? nullptr : &found->second.rules;
}

void RayClusterCache::note_absent(const std::string& uid) {
  constexpr size_t kMostAbsent = 4096;
  if (absent_.size() == kMostAbsent) absent_.clear();
  absent_.insert(std::hash<std::string>()(uid));
}

}  // namespace rayberth
