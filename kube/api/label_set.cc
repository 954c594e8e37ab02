#include "kube/api/label_set.h"

namespace rayberth {

LabelSet::LabelSet(const StringMap& labels) {
  labels_.reserve(labels.size());
  for (const auto& [key, value] : labels) labels_.push_back(std::make_shared<const Label>(key, value));
}

std::vector<LabelSet::Entry>::const_iterator LabelSet::lower_bound(std::string_view key) const {
  return std::ranges::lower_bound(labels_, key, {},
                                  [](const Entry& label) { return std::string_view(label->first); });
}

const std::string* LabelSet::find(std::string_view key) const {
  const auto found = lower_bound(key);
  return found != labels_.end() && (*found)->first == key ? &(*found)->second : nullptr;
}

void LabelSet::emplace(std::string_view key, std::string_view value) {
  if (!contains(key)) labels_.insert(lower_bound(key), std::make_shared<const Label>(key, value));
}

const std::string& value_of(const LabelSet& labels, std::string_view key) {
  static const std::string none;
  const std::string* value = labels.find(key);
  return value == nullptr ? none : *value;
}

void LabelPool::share(LabelSet& labels) {
  for (LabelSet::Entry& label : labels.labels_) label = *labels_.insert(label).first;
  if (labels_.size() < prune_at_) return;
  std::erase_if(labels_, [](const LabelSet::Entry& label) { return label.use_count() == 1; });
  prune_at_ = 2 * labels_.size();
}

}  // namespace rayberth
