#include "extender/feeds.h"

#include "extender/protocol/objects.h"
#include "placement/cluster/leaving.h"

namespace rayberth {
namespace {

WatchHandlers handlers(Kind kind, const Config& config, const FactSink& sink) {
  return {
      .begin_list = [kind, sink] { sink(ListBegan{kind}); },
      .put = [kind, sink, &config](const Json& object) { sink(seen(kind, object, config)); },
      .erase = [kind, sink](const Json& object) { sink(gone(kind, object)); },
      .end_list = [kind, sink] { sink(ListEnded{kind}); },
  };
}

// Events about nodes are in the default namespace.
WatchOptions spot_interruptions() {
  return {.resource = "events",
          .path = "/api/v1/namespaces/default/events",
          .selectors = "fieldSelector=" + url_escape("reason=SpotInterrupted,involvedObject.kind=Node"),
          .dispensable = true};
}

}  // namespace

Feeds::Feeds(ApiClient& client, const Config& config, const FactSink& sink)
    : nodes_(client, {.resource = "nodes", .path = "/api/v1/nodes"},
             handlers(Kind::kNode, config,
                      [this, sink, &client](Fact fact) {
                        const auto* seen = std::get_if<NodeSeen>(&fact);
                        if (seen != nullptr && is_disrupted_by_karpenter(seen->node) &&
                            !std::exchange(watches_interruptions_, true))
                          spawn(client.io(), interruptions_.run());
                        sink(std::move(fact));
                      })),
      pods_(client, {.resource = "pods", .path = "/api/v1/pods", .selectors = unfinished_pods()},
            handlers(Kind::kPod, config, sink)),
      ray_clusters_(client, all_ray_clusters(), handlers(Kind::kRayCluster, config, sink)),
      ray_jobs_(client,
                {.resource = "rayjobs", .path = "/apis/ray.io/v1/rayjobs", .optional = true, .page_size = 50},
                handlers(Kind::kRayJob, config, sink)),
      budgets_(client, {.resource = "poddisruptionbudgets", .path = "/apis/policy/v1/poddisruptionbudgets"},
               handlers(Kind::kBudget, config, sink)),
      interruptions_(
          client, spot_interruptions(),
          {[] {}, [sink](const Json& event) { sink(interruption_in(event)); }, [](const Json&) {}, [] {}}) {
  for (const auto& [kind, resource] : {std::pair(Kind::kDeviceClass, "deviceclasses"),
                                       {Kind::kDeviceSlice, "resourceslices"},
                                       {Kind::kClaimTemplate, "resourceclaimtemplates"},
                                       {Kind::kDeviceClaim, "resourceclaims"}})
    devices_.emplace_back(client, all_of_devices(resource), handlers(kind, config, sink));
  // Classes say which of a pod's resources stand for devices.
  pods_.start_after(devices_.front());
}

std::vector<Watch*> Feeds::watches() {
  std::vector<Watch*> all = {&nodes_, &pods_, &ray_clusters_, &ray_jobs_, &budgets_};
  for (Watch& watch : devices_) all.push_back(&watch);
  return all;
}

std::string Feeds::problem() const {
  for (const Watch* watch : {&nodes_, &pods_, &ray_clusters_, &ray_jobs_, &budgets_}) {
    if (std::string found = watch->problem(); !found.empty()) return found;
  }
  for (const Watch& watch : devices_) {
    if (std::string found = watch.problem(); !found.empty()) return found;
  }
  return "";
}

}  // namespace rayberth
