#pragma once

#include <set>
#include <unordered_map>

#include "kube/api/node.h"
#include "webhook/slice_cache.h"

namespace rayberth {

// Every node's labels, and its GPUs where those are devices.
class NodeCache {
 public:
  // `slices` must outlive it.
  NodeCache(ApiClient& client, const SliceCache& slices);

  Informer& watch() { return watch_; }
  size_t size() const { return nodes_.size(); }

  // Null for a node that has not been seen. Valid until the next co_await.
  const Node* find(const std::string& name);
  // A NodeSurvey.
  std::set<StringMap> survey(const Strings& keys) const;

 private:
  void put(const Json& object);

  const SliceCache* slices_;
  std::unordered_map<std::string, Node> nodes_;
  LabelPool labels_;
  Informer watch_;
};

}  // namespace rayberth
