#pragma once

#include <algorithm>
#include <memory>
#include <ranges>
#include <set>

#include "document/json.h"

namespace rayberth {

// A node's labels, in order of key. Most are the same on many nodes, so sets can share them.
class LabelSet {
 public:
  using Label = std::pair<std::string, std::string>;

  LabelSet() = default;
  LabelSet(const StringMap& labels);
  LabelSet(std::initializer_list<StringMap::value_type> labels) : LabelSet(StringMap(labels)) {}

  // Null for a key that is not there.
  const std::string* find(std::string_view key) const;
  bool contains(std::string_view key) const { return find(key) != nullptr; }
  // Keeps the value of a key that is there.
  void emplace(std::string_view key, std::string_view value);

  auto with_prefix(std::string_view prefix) const {
    const auto first = lower_bound(prefix);
    const auto last = std::find_if(first, labels_.end(),
                                   [&](const Entry& label) { return !label->first.starts_with(prefix); });
    return std::ranges::subrange(first, last) |
           std::views::transform([](const Entry& label) -> const Label& { return *label; });
  }
  auto all() const { return with_prefix(""); }

  bool operator==(const LabelSet& other) const { return std::ranges::equal(all(), other.all()); }

 private:
  friend class LabelPool;
  using Entry = std::shared_ptr<const Label>;

  std::vector<Entry>::const_iterator lower_bound(std::string_view key) const;

  std::vector<Entry> labels_;
};

// Empty for a key that is not there.
const std::string& value_of(const LabelSet& labels, std::string_view key);

// One copy of each label of the sets that it has been shown.
class LabelPool {
 public:
  void share(LabelSet& labels);

 private:
  struct ByValue {
    bool operator()(const LabelSet::Entry& one, const LabelSet::Entry& other) const { return *one < *other; }
  };

  std::set<LabelSet::Entry, ByValue> labels_;
  size_t prune_at_ = 0;
};

}  // namespace rayberth
