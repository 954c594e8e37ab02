#pragma once

#include <unordered_map>
#include <unordered_set>

#include "kube/client/informer.h"
#include "webhook/owner_rules.h"

namespace rayberth {

// What every RayCluster means for its pods.
class RayClusterCache {
 public:
  // `config` must outlive it.
  RayClusterCache(ApiClient& client, const Config& config, std::function<void(const Json&)> on_seen);

  Informer& watch() { return watch_; }

  // Null for one that has not been seen. Valid until the next co_await.
  const OwnerRules* find(const std::string& uid) const;

  // A UID that the API server did not know either is not worth asking about again.
  void note_absent(const std::string& uid);
  bool is_absent(const std::string& uid) const { return absent_.contains(std::hash<std::string>()(uid)); }

 private:
  void put(const Json& object);

  const Config* config_;
  std::function<void(const Json&)> on_seen_;
  std::unordered_map<std::string, OwnerRules> clusters_;
  std::unordered_set<size_t> absent_;  // Hashes, since a pod's author chooses the text.

  Informer watch_;
};

}  // namespace rayberth
