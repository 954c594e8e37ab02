#pragma once

#include "labels/ray_pod.h"
#include "placement/binding/effects.h"

namespace rayberth {

Json bare_binding(const PodRef& pod, const std::string& node_name);

// Writes Bindings with their stamp, so that pods placed here get their labels even while the webhook is down.
class BindingWriter {
 public:
  // `cluster` must outlive it.
  explicit BindingWriter(const Cluster& cluster) : cluster_(&cluster) {}

  // Of a pod that filter has approved a node for, since a bind call has only names.
  void remember(const Pod& pod, const std::string& uid, bool of_gang);
  Json binding_for(const BindCall& call) const;

 private:
  struct Unstamped {
    std::optional<RayPod> labels;
    StringMap stamp;
    StringMap protection;
  };

  const Cluster* cluster_;
  size_t prune_at_ = 0;
  std::unordered_map<std::string, Unstamped> unstamped_;  // By UID.
};

// What the attempts at one Binding come to.
class BindingAttempts {
 public:
  // `status` is 0 where no reply came. Says whether to try again.
  bool note(int status, std::string message);

  BindResult result(const Bind& bind) const { return {bind.call, bind.dry_run, outcome_, message_}; }

 private:
  int count_ = 0;
  BindResult::Outcome outcome_ = BindResult::Outcome::kRefused;
  std::string message_;
};

}  // namespace rayberth
