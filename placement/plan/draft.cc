#include "placement/plan/draft.h"

namespace rayberth {

const Amounts& Draft::free(const NodeState& node) const {
  if (const auto found = changed_.find(&node); found != changed_.end()) return found->second;
  return base_ == Base::kNow ? node.free : node.allocatable;
}

void Draft::move(const NodeState& node, const Amounts& request, int64_t times) {
  undo_.emplace_back(&node, free(node));
  changed_.try_emplace(&node, undo_.back().second).first->second.add(request, times);
}

void Draft::roll_back(size_t mark) {
  for (; undo_.size() > mark; undo_.pop_back()) changed_[undo_.back().first] = std::move(undo_.back().second);
}

}  // namespace rayberth
