#pragma once

#include "placement/binding/effects.h"

namespace rayberth {

// Keeps our taint on the nodes that are being cleared, and takes it off all others, whoever put it there.
class Taints {
 public:
  // For a new leader. It leaves the taints that it finds alone for a moment, in which to take them over.
  void begin(Time now);

  // Returns the nodes that it begins to close.
  Strings keep(const std::set<std::string>& wanted, const Cluster& cluster, Time now, Effects& effects);
  void take(const CloseResult& result);

  // Whether no pod of another scheduler's can come that the watch has not shown already.
  bool is_closed(const std::string& node_name, Time now) const;
  // Whether a pod needs our toleration to be sure of getting onto the node.
  bool may_be_closed(const NodeState& node) const;
  Time next_deadline() const { return next_look_; }

 private:
  struct Closure {
    enum class Stage : uint8_t { kClosing, kClosed, kOpening };

    Stage stage = Stage::kClosing;
    Time asked_at;
    Time shut_at = Time::max();
  };

  void open_unless_needed(const std::string& name, const Cluster& cluster, Time now, Effects& effects);

  std::map<std::string, Closure> nodes_;
  Time adopts_until_;
  Time next_look_ = Time::max();
};

}  // namespace rayberth
