#include "document/tree_builder.h"

namespace rayberth {

TreeBuilder::TreeBuilder(const JsonOptions& options, const ItemFilter* sink)
    : options_(&options), sink_(sink) {
  open_.reserve(16);
  members_.reserve(64);
  open_.emplace_back(Kind::kArray);
}

void TreeBuilder::start_member(std::string_view key) {
  members_.emplace_back(std::string(key));
}

bool TreeBuilder::start(bool is_object) {
  const bool is_member = open_.back().kind == Kind::kObject;
  if (is_member && has(options_->skipped, std::string_view(members_.back().key))) {
    members_.pop_back();
    skipping_ = 1;
    return true;
  }
  Kind kind = is_object ? Kind::kObject : Kind::kArray;
  if (!is_object && sink_ != nullptr && is_member && open_.size() == 2 && members_.back().key == "items")
    kind = Kind::kOffered;
  open_.emplace_back(kind, line_, members_.size());
  return ++values_ <= options_->max_values || too_many();
}

void TreeBuilder::finish() {
  Container done = std::move(open_.back());
  open_.pop_back();
  if (done.kind == Kind::kObject) {
    const auto first = members_.begin() + static_cast<std::ptrdiff_t>(done.first_member);
    Json::Object members(std::make_move_iterator(first), std::make_move_iterator(members_.end()));
    members_.erase(first, members_.end());
    place(std::move(members), done.line);
  } else {
    place(std::move(done.items), done.line);
  }
}

bool TreeBuilder::stop(std::string message) {
  error_ = {std::move(message), line_};
  return false;
}

bool TreeBuilder::too_deep() {
  return stop(fmt::format("the JSON is nested more than {} levels deep", kMaxDepth));
}

bool TreeBuilder::too_many() {
  return stop(fmt::format("the JSON holds more than {} values", options_->max_values));
}

Result<Json> TreeBuilder::take() {
  if (!error_.message.empty()) return std::unexpected(error_);
  return std::move(open_.front().items.front());
}

}  // namespace rayberth
