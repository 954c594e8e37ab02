#pragma once

#include "kube/client/rights.h"
#include "placement/workload/settings.h"
#include "server/http_server.h"
#include "webhook/admission.h"
#include "webhook/group_label_keeper.h"
#include "webhook/pending_pods.h"
#include "webhook/ray_cluster_cache.h"
#include "webhook/repair.h"

namespace rayberth {

// The admission routes, with the caches and the repair loop behind them.
class Webhook {
 public:
  // The first three must outlive it. `namespaces` is the label selector that the hooks are registered with.
  Webhook(ApiClient& client, HttpServer& server, Metrics& metrics, Config settings,
          const std::string& namespaces = "");

  static std::vector<Right> rights();

  // For the caller to run and to monitor.
  std::vector<Informer*> watches();

 private:
  // Objects that are newer than the caches. A hook never waits for them, since a parsed request takes many
  // times the memory of its body. It names them, and is run again on a new parse once they are here.
  struct Lookups {
    std::string namespace_name;
    Owner owner_wanted;
    std::string pod_wanted;
    std::string node_wanted;
    bool done = false;

    std::optional<OwnerRules> owner;
    std::optional<OpenPod> pod;
    std::optional<Node> node;

    bool pending() const {
      return !done && !(owner_wanted.name.empty() && pod_wanted.empty() && node_wanted.empty());
    }
  };

  // An error is a malformed request.
  using Hook = Result<Verdict> (Webhook::*)(AdmissionRequest&, Lookups&);

  struct Route {
    Hook hook;
    const char* kind;
    prometheus::Counter* patched;
    prometheus::Counter* unchanged;
    prometheus::Counter* denied;
  };

  void report_unenforced_rules(const Pod& pod);
  void add_route(HttpServer& server, const std::string& name, const char* kind, Hook hook);
  Task<HttpResponse> review(Route route, std::string_view body);
  // The answer counts for nothing if it leaves `lookups` pending.
  HttpResponse answer(const Route& route, std::string_view body, Lookups& lookups);
  Result<Verdict> admit_pod(AdmissionRequest& request, Lookups& lookups);
  Result<Verdict> admit_binding(AdmissionRequest& request, Lookups& lookups);
  Result<Verdict> admit_ray_cluster(AdmissionRequest& request, Lookups& lookups);
  // A RayJob or a RayService, which is changed only if Kueue manages it.
  Result<Verdict> admit_cluster_owner(AdmissionRequest& request, Lookups& lookups);

  // From the cache or from `lookups`; or else null, and wanted.
  const Node* find_node(const std::string& name, Lookups& lookups);
  // Nothing when the pod's RayCluster has yet to be asked for.
  std::optional<OwnerRules> known_owner(const Pod& pod, const std::string& namespace_name) const;

  Task<> look_up(Lookups& lookups);
  // Gives `take` the object, or null when there is none. Without an answer by the deadline it is not called.
  Task<> fetch(const char* resource, std::string path, Clock::time_point deadline,
               const std::function<void(const Json&)>& take);
  prometheus::Counter& misses(const char* resource, const char* result);

  ApiClient* client_;
  Metrics* metrics_;
  Config settings_;
  NamespaceScope scope_;
  GroupLabelKeeper group_labels_;
  SliceCache slices_;
  NodeCache nodes_;
  RayClusterCache ray_clusters_;
  PodCache pods_;
  PendingPods pending_;
  Repairer repairer_;
};

}  // namespace rayberth
