#include "placement/schedule/ledger.h"

namespace rayberth {

Promise* Ledger::find(const std::string& uid) {
  const auto found = promises_.find(uid);
  return found == promises_.end() ? nullptr : &found->second;
}

const Promise* Ledger::find(const std::string& uid) const {
  const auto found = promises_.find(uid);
  return found == promises_.end() ? nullptr : &found->second;
}

const NodeState* Ledger::place_of(const std::string& uid, const PodState& pod) const {
  const Promise* promise = pod.pending ? find(uid) : nullptr;
  return promise != nullptr ? promise->node : pod.node;
}

Promise& Ledger::promise(const PodNeeds& pod, const NodeState& node) {
  cluster_->reserve(node, pod.request, 1);
  release(pod.uid, &node);
  return promises_.emplace(pod.uid, Promise{&node, pod.request}).first->second;
}

void Ledger::release(const std::string& uid, const NodeState* bound_to) {
  const auto entry = promises_.extract(uid);
  if (!entry) return;
  const Promise& promise = entry.mapped();
  if (promise.node != bound_to) cluster_->note_freed(*promise.node);
  cluster_->reserve(*promise.node, promise.amounts, -1);
}

}  // namespace rayberth
