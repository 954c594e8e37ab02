#include "extender/protocol/bindings.h"

#include "labels/stamp.h"

namespace rayberth {
namespace {

constexpr int kMostAttempts = 4;

// A webhook or a policy chooses its own status, and one that cannot be reached gives 500. Nothing is written
// after either.
bool is_from_admission(const std::string& message) {
  return message.contains("admission webhook") || message.contains("failed calling webhook") ||
         message.contains("ValidatingAdmissionPolicy");
}

// The annotations that keep node autoscalers from consolidating a pod's node, but for those that it has.
StringMap protection_for(const StringMap& annotations) {
  constexpr const char* kKarpenter = "karpenter.sh/do-not-disrupt";
  StringMap added = {{"cluster-autoscaler.kubernetes.io/safe-to-evict", "false"}, {kKarpenter, "true"}};
  std::erase_if(added, [&](const auto& annotation) { return annotations.contains(annotation.first); });
  if (added.contains(kKarpenter)) added.emplace(kProtectedStatus, "true");
  return added;
}

}  // namespace

Json bare_binding(const PodRef& pod, const std::string& node_name) {
  return Json::Object{{"metadata", Json::Object{{"name", pod.name}, {"uid", pod.uid}}},
                      {"target", Json::Object{{"kind", "Node"}, {"name", node_name}}}};
}

void BindingWriter::remember(const Pod& pod, const std::string& uid, bool of_gang) {
  const bool protects = of_gang && cluster_->config().drain.protect_gangs;
  if (!wants_labels(pod) && !protects) return;
  if (unstamped_.size() > prune_at_) {
    std::erase_if(unstamped_, [&](const auto& entry) {
      return cluster_->pod(entry.first) == nullptr || !cluster_->pod(entry.first)->pending;
    });
    prune_at_ = 2 * unstamped_.size();
  }
  Unstamped& entry = unstamped_[uid] = {};
  if (protects) entry.protection = protection_for(pod.meta.annotations);
  if (!wants_labels(pod)) return;
  entry.labels = describe_ray_pod(pod, cluster_->config().labels);
  entry.stamp = stamped_part(pod.meta.annotations);
}

Json BindingWriter::binding_for(const BindCall& call) const {
  Json binding = bare_binding(call.pod, call.node_name);
  const NodeState* node = cluster_->node(call.node_name);
  const auto entry = unstamped_.find(call.pod.uid);
  if (entry == unstamped_.end() || node == nullptr) return binding;
  const Unstamped& pod = entry->second;
  StringMap annotations = pod.protection;
  if (pod.labels)
    annotations.merge(overwriting(pod.stamp, stamp_for(*pod.labels, &node->node, cluster_->config().labels)));
  binding.edit("metadata").edit("annotations") = annotations;
  return binding;
}

bool BindingAttempts::note(int status, std::string message) {
  message_ = std::move(message);
  if (status / 100 == 2) {
    outcome_ = BindResult::Outcome::kAccepted;
    return false;
  }
  if (status != 0 && is_from_admission(message_)) return false;
  // A later refusal does not undo an earlier attempt that may have landed. 409 means that one has.
  const bool is_passing = status == 0 || status >= 500;
  if (is_passing || status == 409) outcome_ = BindResult::Outcome::kUnknown;
  return (is_passing || status == 429) && ++count_ < kMostAttempts;
}

}  // namespace rayberth
