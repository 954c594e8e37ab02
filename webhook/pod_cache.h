#pragma once

#include <set>
#include <unordered_map>

#include "kube/client/events.h"
#include "kube/client/informer.h"
#include "labels/stamp.h"
#include "placement/workload/settings.h"

namespace rayberth {

// A Ray pod that still has to be stamped, or checked after its binding.
struct OpenPod {
  PodRef ref;
  std::string resource_version;
  std::string node_name;
  RayPod labels;
  StringMap stamp;  // As it is on the pod now.
  bool started = false;
  bool marked_for_replacement = false;

  bool is_stamped() const { return !node_name.empty() && value_of(stamp, kNodeStatus) == node_name; }
  bool needs_repair() const { return !is_stamped() || (!labels.has_variables && !marked_for_replacement); }
};

// Nothing for a pod that gets no labels.
std::optional<OpenPod> open_pod(const Pod& pod, const LabelSettings& settings);

// Every Ray pod. Once a pod is bound and in order, only its identity is kept.
class PodCache {
 public:
  struct Entry {
    std::string uid;
    std::unique_ptr<OpenPod> open;
    bool needs_replacement = false;
  };

  struct Listener {
    std::function<void(const Pod&)> on_created;
    std::function<void()> on_due;  // A pod has joined due().
  };

  // `settings` must outlive the cache.
  PodCache(ApiClient& client, const Config& settings, Listener listener);

  Informer& watch() { return watch_; }

  // By `namespace/name`. Valid until the next co_await.
  const Entry* find(const std::string& key) const;
  size_t count(const std::function<bool(const Entry&)>& test) const;

  // The keys of the pods that are bound and still open.
  const std::set<std::string>& due() const { return due_; }
  // Closes a pod, unless it has changed since that version.
  void settle(const std::string& key, const std::string& resource_version);

 private:
  void put(const Json& object);
  void erase(const std::string& key);

  const Config* settings_;
  Listener listener_;
  std::unordered_map<std::string, Entry> pods_;
  std::set<std::string> due_;

  Informer watch_;
};

}  // namespace rayberth
