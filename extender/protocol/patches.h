#pragma once

#include <deque>

#include "placement/binding/effects.h"

namespace rayberth {

// All that is to be done to one pod, in this order.
struct PodPatches {
  PodRef pod;
  std::optional<Wake> wake;
  std::optional<ZonePin> pin;
  bool lift_gate = false;
};

// A merge patch for the pod's status. That subresource takes annotations too, so one patch both wakes and
// nominates.
Json status_patch(const Wake& wake, Time now);

// A merge patch for one annotation of the object with that UID. An empty value removes it.
Json annotation_patch(const std::string& uid, std::string_view key, const std::string& value);
// A merge patch that adds the zone to the node affinity of this gated pod. Throws BadValue.
Json zone_patch(const Json& pod, const PodRef& ref, const ZonePin& pin);

// A merge patch that gives this very version of the pod the eviction's finalizer, or takes it off. Null if
// there is nothing to do, as for a pod whose end its job must count. Throws BadValue.
Json finalizer_patch(const Json& pod, const Evict& eviction, bool wanted);

// An Eviction that applies to this pod, and to no later one of its name.
Json eviction_of(const Evict& eviction);

// The patches that are yet to be sent. Those of one pod go in order, and one that is overtaken is dropped.
class PatchQueue {
 public:
  void add(Wake wake);
  void add(const LiftGate& lift);

  size_t ready() const { return order_.size(); }
  // Some must be ready. No more is given out for that pod until finish().
  PodPatches take();
  void finish(const std::string& uid);

 private:
  PodPatches& entry_for(const PodRef& pod);

  std::map<std::string, PodPatches> due_;  // By UID.
  std::deque<std::string> order_;
  std::set<std::string> sending_;
};

}  // namespace rayberth
