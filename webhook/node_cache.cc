#include "webhook/node_cache.h"

namespace rayberth {

NodeCache::NodeCache(ApiClient& client, const SliceCache& slices)
    : slices_(&slices),
      watch_(client, {.resource = "nodes", .path = "/api/v1/nodes", .page_size = 100},
             {
                 .begin_list = [this] { ++list_; },
                 .put = [this](const Json& object) { put(object); },
                 .erase = [this](const Json& object) { nodes_.erase(object["metadata"]["name"].str()); },
                 .end_list =
                     [this] {
                       std::erase_if(nodes_, [&](const auto& node) { return node.second.list != list_; });
                     },
             }) {}

void NodeCache::put(const Json& object) {
  Node node = decode_node(object);
  labels_.share(node.labels);
  nodes_[node.name] = {
      {.name = node.name, .labels = std::move(node.labels), .provider_id = std::move(node.provider_id)},
      list_};
}

const Node* NodeCache::find(const std::string& name) {
  const auto found = nodes_.find(name);
  if (found == nodes_.end()) return nullptr;
  found->second.node.devices = slices_->on_node(name);
  return &found->second.node;
}

}  // namespace rayberth
