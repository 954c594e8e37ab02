#pragma once

#include <cstdint>
#include <set>
#include <string>

// Lookups in maps. An index is a map from a key to a set of names, which has no empty set.
namespace rayberth {

const std::set<std::string>& entry_of(const auto& index, const std::string& key) {
  static const std::set<std::string> none;
  const auto found = index.find(key);
  return found == index.end() ? none : found->second;
}

// Null if the key is not there.
auto* find_in(auto& map, const auto& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

// Says whether that is news.
template <class Value>
bool assign(auto& map, const std::string& key, Value value) {
  const auto [entry, added] = map.try_emplace(key);
  const bool is_news = added || entry->second != value;
  entry->second = std::move(value);
  return is_news;
}

// A count that comes to 0 is dropped.
void add_to_count(auto& counts, const auto& key, int64_t more) {
  const auto entry = counts.try_emplace(key).first;
  entry->second += more;
  if (entry->second == 0) counts.erase(entry);
}

void unindex(auto& index, const std::string& key, const auto& name) {
  const auto found = index.find(key);
  if (found != index.end() && found->second.erase(name) > 0 && found->second.empty()) index.erase(found);
}

}  // namespace rayberth
