#include "extender/protocol/patches.h"

#include "placement/plan/spread.h"

namespace rayberth {

Json status_patch(const Wake& wake, Time now) {
  Json patch;
  patch.edit("metadata").edit("uid") = wake.pod.uid;
  patch.edit("metadata").edit("annotations").edit(kWokenStatus) =
      std::to_string(now.time_since_epoch().count());
  if (wake.nomination)
    patch.edit("status").edit("nominatedNodeName") = wake.nomination->empty() ? Json() : *wake.nomination;
  return patch;
}

Json annotation_patch(const std::string& uid, std::string_view key, const std::string& value) {
  Json patch;
  patch.edit("metadata").edit("uid") = uid;
  patch.edit("metadata").edit("annotations").edit(key) = value.empty() ? Json() : value;
  return patch;
}

Json zone_patch(const Json& pod, const PodRef& ref, const ZonePin& pin) {
  const Requirement in_zone{std::string(kZoneLabel), Requirement::Operator::kIn, {pin.zone}};
  Json patch;
  patch.edit("metadata").edit("uid") = ref.uid;
  Json& affinity = patch.edit("spec").edit("affinity").edit("nodeAffinity") =
      pod["spec"]["affinity"]["nodeAffinity"];
  if (pin.required) {
    require_nodes(affinity, {{in_zone}});
  } else {
    Json liking;
    liking.edit("weight") = 100;
    liking.edit("preference").edit("matchExpressions").edit_items().push_back(encode_requirement(in_zone));
    Json::Array& likings = affinity.edit("preferredDuringSchedulingIgnoredDuringExecution").edit_items();
    if (!has(likings, liking)) likings.push_back(std::move(liking));
  }
  return patch;
}

Json finalizer_patch(const Json& pod, const Evict& eviction, bool wanted) {
  const Pod read = decode_pod(pod);
  Strings finalizers = pod["metadata"]["finalizers"].strings();
  if (read.meta.uid != eviction.pod.uid || read.finished || read.meta.deleting ||
      has(finalizers, eviction.failure_finalizer) == wanted)
    return {};
  if (std::erase(finalizers, eviction.failure_finalizer) == 0)
    finalizers.emplace_back(eviction.failure_finalizer);
  return Json::Object{{"metadata", Json::Object{{"resourceVersion", read.meta.resource_version},
                                                {"finalizers", finalizers}}}};
}

Json eviction_of(const Evict& eviction) {
  Json object = Json::Object{{"apiVersion", "policy/v1"}, {"kind", "Eviction"}};
  object.edit("metadata").edit("name") = eviction.pod.name;
  Json& options = object.edit("deleteOptions");
  options.edit("preconditions").edit("uid") = eviction.pod.uid;
  if (eviction.dry_run) options.edit("dryRun") = Strings{"All"};
  return object;
}

PodPatches& PatchQueue::entry_for(const PodRef& pod) {
  const auto [entry, added] = due_.try_emplace(pod.uid, pod);
  if (added && !sending_.contains(pod.uid)) order_.push_back(pod.uid);
  return entry->second;
}

void PatchQueue::add(Wake wake) {
  std::optional<Wake>& due = entry_for(wake.pod).wake;
  const bool tolerate = wake.tolerate || (due && due->tolerate);
  if (!due || wake.nomination) due = std::move(wake);
  due->tolerate = tolerate;
}

void PatchQueue::add(const LiftGate& lift) {
  PodPatches& due = entry_for(lift.pod);
  due.pin = lift.pin;
  due.lift_gate = true;
}

PodPatches PatchQueue::take() {
  PodPatches patches = std::move(due_.extract(order_.front()).mapped());
  order_.pop_front();
  sending_.insert(patches.pod.uid);
  return patches;
}

void PatchQueue::finish(const std::string& uid) {
  sending_.erase(uid);
  if (due_.contains(uid)) order_.push_back(uid);
}

}  // namespace rayberth
