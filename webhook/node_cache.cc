#include "webhook/node_cache.h"

namespace rayberth {

NodeCache::NodeCache(ApiClient& client, const SliceCache& slices)
    : slices_(&slices),
      watch_(client, in_small_pages(options_for(resource_named("Node"))),
             {[this](const Json& object) { put(object); }, name_of_object, keys_in(nodes_),
              [this](const std::string& name) { nodes_.erase(name); }}) {}

void NodeCache::put(const Json& object) {
  Node node = decode_node(object);
  labels_.share(node.labels);
  nodes_[node.name] = {
      .name = node.name, .labels = std::move(node.labels), .provider_id = std::move(node.provider_id)};
}

std::set<StringMap> NodeCache::survey(const Strings& keys) const {
  std::set<StringMap> combinations;
  for (const auto& [name, node] : nodes_) {
    StringMap labels;
    for (const std::string& key : keys) {
      if (node.labels.contains(key)) labels.emplace(key, value_of(node.labels, key));
    }
    combinations.insert(std::move(labels));
  }
  return combinations;
}

const Node* NodeCache::find(const std::string& name) {
  const auto found = nodes_.find(name);
  if (found == nodes_.end()) return nullptr;
  found->second.devices = slices_->on_node(name);
  return &found->second;
}

}  // namespace rayberth
