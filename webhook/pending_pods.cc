#include "webhook/pending_pods.h"

#include "kube/api/scheduling.h"
#include "webhook/other_pods.h"

namespace rayberth {
namespace {

InformerOptions unbound_pods() {
  return in_small_pages({.resource = "pendingpods",
                         .path = resource_named("Pod").path(),
                         .selectors = "fieldSelector=" + url_escape("spec.nodeName=,status.phase=Pending")});
}

}  // namespace

PendingPods::PendingPods(ApiClient& client, const PlacementSettings& settings, Listener listener)
    : settings_(&settings),
      listener_(std::move(listener)),
      watch_(client, unbound_pods(),
             {[this](const Json& object) { put(object); },
              [](const Json& object) { return object["metadata"]["uid"].str(); }, keys_in(pods_),
              [this](const std::string& uid) { erase(uid); }}) {}

void PendingPods::put(const Json& object) {
  const Pod pod = decode_pod(object);
  const bool is_refused =
      settings_->is_our_scheduler(pod.scheduler_name) && !decode_progress(object).refusal.empty();
  const bool is_new = !erase(pod.meta.uid);
  pods_.emplace(pod.meta.uid, is_refused);
  refused_ += is_refused ? 1 : 0;
  if (has(pod.gates, kGate)) listener_.on_gated({pod.meta.namespace_name, pod.meta.name, pod.meta.uid});
  if (is_new && is_taken(object, pod, *settings_)) listener_.on_taken(pod);
}

bool PendingPods::erase(const std::string& uid) {
  const auto old = pods_.extract(uid);
  refused_ -= old && old.mapped() ? 1 : 0;
  return !old.empty();
}

}  // namespace rayberth
