#pragma once

#include <set>
#include <unordered_map>
#include <utility>

#include "text/text.h"

namespace rayberth {

// Whose each namespace is, and how many GPUs each tenant's bound and assumed pods have.
class Tenants {
 public:
  // An empty `tenant` makes the namespace one by itself. Says whether that is news.
  bool put_namespace(const std::string& name, const std::string& tenant);
  Strings namespaces() const { return keys_of(labelled_); }
  const std::string& of(const std::string& namespace_name) const;

  // `gpus` is negative for those that are given back.
  void add(const std::string& namespace_name, int64_t gpus);
  int64_t gpus_of(const std::string& tenant) const;
  // Of those that have any.
  const std::unordered_map<std::string, int64_t>& gpus() const { return by_tenant_; }
  // Those whose GPUs have changed since the last call.
  std::set<std::string> take_changed() { return std::exchange(changed_, {}); }

 private:
  void add_to(const std::string& tenant, int64_t gpus);

  std::unordered_map<std::string, std::string> labelled_;
  std::unordered_map<std::string, int64_t> by_namespace_;
  std::unordered_map<std::string, int64_t> by_tenant_;
  std::set<std::string> changed_;
};

}  // namespace rayberth
