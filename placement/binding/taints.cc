#include "placement/binding/taints.h"

namespace rayberth {
namespace {

using std::chrono::seconds;

// A taint is renewed when half of this has passed.
constexpr seconds kLifetime(120);
// For a patch to show in the watch.
constexpr seconds kPatchTime(5);
constexpr seconds kAdoptionTime(5);
// For the Bindings that another scheduler had sent before it saw the taint.
constexpr std::chrono::milliseconds kStragglerTime(300);

}  // namespace

void Taints::begin(Time now) {
  *this = {};
  adopts_until_ = now + kAdoptionTime;
  next_look_ = now;
}

Strings Taints::keep(const std::set<std::string>& wanted, const Cluster& cluster, Time now,
                     Effects& effects) {
  Strings begun;
  next_look_ = now + seconds(1);
  for (const std::string& name : wanted) {
    const auto known = nodes_.find(name);
    const bool is_new = known == nodes_.end() || known->second.stage == Closure::Stage::kOpening;
    if (is_new) begun.push_back(name);
    Closure& closure = is_new ? (nodes_[name] = {}) : known->second;
    const bool shows = closure.stage == Closure::Stage::kClosed && cluster.closed_nodes().contains(name);
    closure.shut_at = shows ? std::min(closure.shut_at, now + kStragglerTime) : Time::max();
    if (closure.shut_at > now) next_look_ = std::min(next_look_, closure.shut_at);
    if (!is_new &&
        now < closure.asked_at + (cluster.closed_nodes().contains(name) ? kLifetime / 2 : kPatchTime))
      continue;
    closure.asked_at = now;
    effects.emplace_back(CloseNode{name, now + kLifetime});
  }
  std::set<std::string> others = cluster.closed_nodes();
  for (const auto& [name, closure] : nodes_) others.insert(name);
  for (const std::string& name : others) {
    if (!wanted.contains(name)) open_unless_needed(name, cluster, now, effects);
  }
  if (nodes_.empty() && cluster.closed_nodes().empty()) next_look_ = Time::max();
  return begun;
}

void Taints::open_unless_needed(const std::string& name, const Cluster& cluster, Time now, Effects& effects) {
  const NodeState* node = cluster.node(name);
  const auto own = nodes_.find(name);
  if (own != nodes_.end() && own->second.stage == Closure::Stage::kOpening) {
    if (now < own->second.asked_at + kPatchTime) return;
    if (!cluster.closed_nodes().contains(name)) return void(nodes_.erase(own));
  } else if (node != nullptr) {
    // An expiry that lies further ahead than any that we write is by a clock that was wrong.
    const Time expiry = own != nodes_.end() ? own->second.asked_at + kLifetime
                                            : std::min(Time(seconds(node->node.closed_until.value_or(0))),
                                                       adopts_until_ + kLifetime);
    const bool has_bindings_to_come = node->assumed.pods > 0;
    if (now < expiry && (has_bindings_to_come || (own == nodes_.end() && now < adopts_until_))) return;
  }
  nodes_[name] = {Closure::Stage::kOpening, now};
  effects.emplace_back(OpenNode{name});
}

void Taints::take(const CloseResult& result) {
  const auto own = nodes_.find(result.node_name);
  if (own != nodes_.end() && own->second.stage != Closure::Stage::kOpening)
    own->second.stage = result.refusal.empty() ? Closure::Stage::kClosed : Closure::Stage::kClosing;
}

bool Taints::is_closed(const std::string& node_name, Time now) const {
  const auto own = nodes_.find(node_name);
  return own != nodes_.end() && now >= own->second.shut_at;
}

bool Taints::may_be_closed(const NodeState& node) const {
  return node.node.closed_until || nodes_.contains(node.node.name);
}

}  // namespace rayberth
