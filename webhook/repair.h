#pragma once

#include "server/metrics.h"
#include "webhook/namespace_scope.h"
#include "webhook/node_cache.h"
#include "webhook/pod_cache.h"

namespace rayberth {

// Looks at each Ray pod once it is bound: raises its Events, and stamps it if the binding hook did not.
// Admission cannot raise them, since a pod has no name or UID at CREATE and a Binding can still fail.
class Repairer {
 public:
  // All of these must outlive it.
  Repairer(ApiClient& client, PodCache& pods, NodeCache& nodes, const NamespaceScope& scope,
           const LabelSettings& settings, Metrics& metrics);

  Task<> run();
  void wake() { wake_.notify_all(); }
  // For a gate that no extender is there to lift.
  void lift_gate(const PodRef& pod);
  void report(const PodRef& pod, const Notice& notice);

 private:
  Task<bool> attend(std::string key);
  // Says whether the API server did its part.
  Task<bool> lift_gates();
  prometheus::Counter& missed(const char* outcome);
  prometheus::Counter& events(const std::string& reason);

  ApiClient* client_;
  PodCache* pods_;
  NodeCache* nodes_;
  const NamespaceScope* scope_;
  const LabelSettings* settings_;
  Metrics* metrics_;
  EventRecorder events_;
  Signal wake_;
  std::map<std::string, PodRef> gated_;  // By UID.
};

}  // namespace rayberth
