#pragma once

#include <set>

#include "kube/client/informer.h"

namespace rayberth {

// The namespaces for which the hooks are registered. What lies outside is neither repaired nor reported,
// but our gate is lifted anywhere, since nobody else would.
class NamespaceScope {
 public:
  // `selector` is a label selector as kubectl takes it; an empty one selects all.
  NamespaceScope(ApiClient& client, const std::string& selector) {
    if (selector.empty()) return;
    Store store{[this](const Json& object) { names_.insert(name_of_object(object)); }, name_of_object,
                [this](const KeySink& take) { std::ranges::for_each(names_, take); },
                [this](const std::string& name) { names_.erase(name); }};
    watch_.emplace(client,
                   InformerOptions{.resource = "namespaces",
                                   .path = "/api/v1/namespaces",
                                   .selectors = "labelSelector=" + url_escape(selector)},
                   std::move(store));
  }

  // Null when all are selected.
  Informer* watch() { return watch_ ? &*watch_ : nullptr; }
  bool contains(const std::string& name) const { return !watch_ || names_.contains(name); }

 private:
  std::set<std::string> names_;

  std::optional<Informer> watch_;
};

}  // namespace rayberth
