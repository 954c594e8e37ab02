#include "webhook/repair.h"

#include "runtime/log.h"

namespace rayberth {
namespace {

// Why stamping the pod now will not give Ray its labels; empty if it will.
std::string beyond_repair(const OpenPod& pod, const Stamp& stamp) {
  if (!pod.labels.has_variables) return "it was created without rayberth's variables";
  StringMap read_at_start = pod.stamp;
  read_at_start[std::string(kNodeStatus)] = pod.node_name;
  return pod.started && read_at_start != stamp.annotations
             ? "its container started before its labels were written"
             : "";
}

}  // namespace

Repairer::Repairer(ApiClient& client, PodCache& pods, NodeCache& nodes, const NamespaceScope& scope,
                   const LabelSettings& settings, Metrics& metrics)
    : client_(&client),
      pods_(&pods),
      nodes_(&nodes),
      scope_(&scope),
      settings_(&settings),
      metrics_(&metrics),
      events_(client, "rayberth-webhook"),
      wake_(client.io()) {
  // A counter that first appears with its first increment shows no increase.
  missed("repaired");
  missed("needs_replacement");
  for (const char* reason :
       {"LabelContradiction", "LabelsNotDelivered", "NoDrain", "NodeLabelConflict", "RuleNotEnforced"})
    events(reason);
}

prometheus::Counter& Repairer::missed(const char* outcome) {
  return metrics_->counter("rayberth_unstamped_pods_total", "Ray pods found bound without their labels.",
                           {{"outcome", outcome}});
}

prometheus::Counter& Repairer::events(const std::string& reason) {
  return metrics_->counter("rayberth_pod_warnings_total", "Warning Events raised on pods.",
                           {{"reason", reason}});
}

void Repairer::report(const PodRef& pod, const Notice& notice) {
  if (!scope_->contains(pod.namespace_name)) return;
  events(notice.reason).Increment();
  events_.warn(pod, notice.reason, notice.message);
}

// Says whether the API server did its part.
Task<bool> Repairer::attend(std::string key) {
  const PodCache::Entry* entry = pods_->find(key);
  if (entry == nullptr || !entry->open) co_return true;
  const OpenPod pod = *entry->open;
  if (!scope_->contains(pod.ref.namespace_name)) {
    pods_->settle(key, pod.resource_version);
    co_return true;
  }
  const Node* node = nodes_->find(pod.node_name);
  if (node == nullptr) co_return true;
  Stamp stamp = stamp_for(pod.labels, node, *settings_);

  if (pod.needs_repair()) {
    const std::string hopeless = beyond_repair(pod, stamp);
    // With the version as a precondition, one replica wins, and the pod has not started unseen.
    Json patch;
    patch.edit("metadata").edit("resourceVersion") = pod.resource_version;
    Json& annotations = patch.edit("metadata").edit("annotations") = overwriting(pod.stamp, stamp);
    if (!hopeless.empty()) annotations.edit(kReplaceStatus) = hopeless;
    const ApiRequest request = merge_patch(pod_path(pod.ref.namespace_name, pod.ref.name), patch);
    const Result<ApiReply> reply = co_await client_->send_patiently(request, 2);
    if (reply && (reply->status == 404 || reply->status == 409)) co_return true;  // The watch has newer news.
    if (!reply || !reply->ok()) {
      log::warn("cannot patch pods", {{"pod", key}, {"error", describe(reply)}});
      co_return false;
    }
    missed(hopeless.empty() ? "repaired" : "needs_replacement").Increment();
    stamp.notices.push_back(
        hopeless.empty() ? Notice{"LabelsRepaired",
                                  "the pod was bound without its Ray labels; they were written afterwards"}
                         : Notice{"NeedsReplacement",
                                  fmt::format("Ray lacks this node's labels, because {}; delete the pod, and "
                                              "KubeRay will replace it",
                                              hopeless)});
  }
  for (const Notice& notice : stamp.notices) report(pod.ref, notice);
  pods_->settle(key, pod.resource_version);
  co_return true;
}

void Repairer::lift_gate(const PodRef& pod) {
  gated_.emplace(pod.uid, pod);
  wake();
}

Task<bool> Repairer::lift_gates() {
  const std::map<std::string, PodRef> gated = std::exchange(gated_, {});
  bool done = true;
  for (const auto& [uid, pod] : gated) {
    const ApiRequest request = remove_gate(pod, kGate);
    const Result<ApiReply> reply = co_await client_->send(request);
    if (is_settled(reply)) continue;
    log::warn("cannot patch pods", {{"pod", pod.name}, {"error", describe(reply)}});
    gated_.emplace(uid, pod);
    done = false;
  }
  co_return done;
}

Task<> Repairer::run() {
  // Pods wait here for their node to appear, or for the API server to come back.
  every(client_->io(), std::chrono::seconds(1), [this] { wake(); });
  Backoff backoff;
  for (;;) {
    co_await wake_.wait();
    const Strings due(pods_->due().begin(), pods_->due().end());
    const bool lifted = co_await lift_gates();
    bool failed = !lifted;
    for (const std::string& key : due) {
      const bool done = co_await attend(key);
      failed = failed || !done;
    }
    if (failed) {
      co_await sleep_for(backoff.next());
    } else {
      backoff.reset();
    }
  }
}

}  // namespace rayberth
