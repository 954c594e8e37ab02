#include "extender/feeds.h"

#include "extender/protocol/objects.h"
#include "placement/cluster/signs.h"

namespace rayberth {
namespace {

// Events about nodes are in the default namespace.
InformerOptions spot_interruptions() {
  return {.resource = "events",
          .path = "/api/v1/namespaces/default/events",
          .selectors = "fieldSelector=" + url_escape("reason=SpotInterrupted,involvedObject.kind=Node"),
          .dispensable = true};
}

// The watch of pods tells only that one has gone, and not why.
InformerOptions failed_pods() {
  return {.resource = "failedpods",
          .path = resource_named("Pod").path(),
          .selectors =
              "fieldSelector=" + url_escape("status.phase=Failed,spec.schedulerName!=default-scheduler")};
}

}  // namespace

Feeds::Feeds(ApiClient& client, const Scheduler& scheduler, const FactSink& sink)
    : interruptions_(client, spot_interruptions(),
                     {[sink](const Json& event) { sink(interruption_in(event)); }}) {
  const auto put = [this, &client, sink](Fact fact) {
    const auto* node = std::get_if<NodeSeen>(&fact);
    if (node != nullptr && is_disrupted_by_karpenter(node->node) &&
        !std::exchange(watches_interruptions_, true))
      spawn(client.io(), interruptions_.run());
    sink(std::move(fact));
  };
  const Informer* classes = nullptr;
  for (const Resource& resource : kResources) {
    if (!is_needed(resource, scheduler.config())) continue;
    const std::string_view name = resource.kind;
    const Kind kind = kind_named(name).value();
    Informer& informer = informers_.emplace_back(
        client, options_for(resource),
        Store{.put = [=, &scheduler](const Json& object) { put(seen(name, object, scheduler.config())); },
              .key_of = [=](const Json& object) { return key_of(kind, object); },
              .visit_keys = [=, &scheduler](const KeySink& take) { scheduler.visit_keys(kind, name, take); },
              .erase = [=](const std::string& key) { sink(Gone{kind, key}); },
              .on_listed = [=] { sink(Synced{kind}); }});
    if (kind == Kind::kDeviceClass) classes = &informer;
    if (kind == Kind::kPod && classes != nullptr) informer.start_after(*classes);
  }
  informers_.emplace_back(client, failed_pods(), Store{[sink](const Json& pod) { sink(rejection_in(pod)); }});
}

std::vector<Informer*> Feeds::informers() {
  std::vector<Informer*> all;
  for (Informer& informer : informers_) all.push_back(&informer);
  return all;
}

std::string Feeds::problem() const {
  for (const Informer& informer : informers_) {
    if (std::string found = informer.problem(); !found.empty()) return found;
  }
  return "";
}

}  // namespace rayberth
