#pragma once

#include <set>
#include <string>

// An index is a map from a key to a set of names, which has no empty set.
namespace rayberth {

const std::set<std::string>& entry_of(const auto& index, const std::string& key) {
  static const std::set<std::string> none;
  const auto found = index.find(key);
  return found == index.end() ? none : found->second;
}

void unindex(auto& index, const std::string& key, const std::string& name) {
  const auto found = index.find(key);
  if (found != index.end() && found->second.erase(name) > 0 && found->second.empty()) index.erase(found);
}

}  // namespace rayberth
