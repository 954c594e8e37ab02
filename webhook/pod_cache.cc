#include "webhook/pod_cache.h"

namespace rayberth {
namespace {

InformerOptions ray_pods() {
  InformerOptions options = in_small_pages(options_for(resource_named("Pod")));
  options.selectors += "&labelSelector=" + url_escape("ray.io/node-type in (head,worker)");
  return options;
}

}  // namespace

std::optional<OpenPod> open_pod(const Pod& pod, const LabelSettings& settings) {
  if (!wants_labels(pod) || pod.meta.deleting) return std::nullopt;
  return OpenPod{
      .ref = {pod.meta.namespace_name, pod.meta.name, pod.meta.uid},
      .resource_version = pod.meta.resource_version,
      .node_name = pod.node_name,
      .labels = describe_ray_pod(pod, settings),
      .stamp = stamped_part(pod.meta.annotations),
      .started = pod.containers[ray_container(pod)].started,
      .marked_for_replacement = pod.meta.annotations.contains(kReplaceStatus),
  };
}

PodCache::PodCache(ApiClient& client, const Config& settings, Listener listener)
    : settings_(&settings),
      listener_(std::move(listener)),
      watch_(client, ray_pods(),
             {[this](const Json& object) { put(object); },
              [](const Json& object) { return decode_meta(object).key(); }, keys_in(pods_),
              [this](const std::string& key) { erase(key); }}) {}

void PodCache::put(const Json& object) {
  const Pod pod = decode_pod(object);
  const std::string key = pod.meta.key();
  Entry& entry = pods_[key];
  const bool is_new = entry.uid != pod.meta.uid;
  // The Events of pods that were in order before this process started have been raised already.
  const bool checked = is_new ? watch_.lists() == 0 : !entry.open;
  std::optional<OpenPod> open = open_pod(pod, settings_->labels);
  entry = {.uid = pod.meta.uid, .needs_replacement = open && open->marked_for_replacement};
  due_.erase(key);
  if (!open || (checked && !open->needs_repair())) return;
  entry.open = std::make_unique<OpenPod>(std::move(*open));
  if (is_new) listener_.on_created(pod);
  if (pod.node_name.empty()) return;
  due_.insert(key);
  listener_.on_due();
}

void PodCache::erase(const std::string& key) {
  pods_.erase(key);
  due_.erase(key);
}

const PodCache::Entry* PodCache::find(const std::string& key) const {
  const auto found = pods_.find(key);
  return found == pods_.end() ? nullptr : &found->second;
}

size_t PodCache::count(const std::function<bool(const Entry&)>& test) const {
  return std::ranges::count_if(pods_, [&](const auto& pod) { return test(pod.second); });
}

void PodCache::settle(const std::string& key, const std::string& resource_version) {
  const auto found = pods_.find(key);
  if (found == pods_.end() || !found->second.open || found->second.open->resource_version != resource_version)
    return;
  found->second.open.reset();
  due_.erase(key);
}

}  // namespace rayberth
