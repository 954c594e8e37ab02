#pragma once

#include <set>

#include "kube/client/watch.h"

namespace rayberth {

// The namespaces for which the hooks are registered. What lies outside is neither repaired nor reported.
class NamespaceScope {
 public:
  // `selector` is a label selector as kubectl takes it; an empty one selects all.
  NamespaceScope(ApiClient& client, const std::string& selector) {
    if (selector.empty()) return;
    WatchHandlers handlers;
    handlers.begin_list = [this] { listed_.clear(); };
    handlers.put = [this](const Json& object) {
      names_.insert(object["metadata"]["name"].str());
      listed_.insert(object["metadata"]["name"].str());
    };
    handlers.erase = [this](const Json& object) {
      names_.erase(object["metadata"]["name"].str());
      listed_.erase(object["metadata"]["name"].str());
    };
    handlers.end_list = [this] { names_ = listed_; };
    watch_.emplace(client,
                   WatchOptions{.resource = "namespaces",
                                .path = "/api/v1/namespaces",
                                .selectors = "labelSelector=" + url_escape(selector)},
                   std::move(handlers));
  }

  // Null when all are selected.
  Watch* watch() { return watch_ ? &*watch_ : nullptr; }
  bool contains(const std::string& name) const { return !watch_ || names_.contains(name); }

 private:
  std::set<std::string> names_;
  std::set<std::string> listed_;
  std::optional<Watch> watch_;
};

}  // namespace rayberth
