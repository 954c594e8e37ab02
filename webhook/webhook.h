#pragma once

#include "kube/client/rights.h"
#include "placement/settings.h"
#include "server/http_server.h"
#include "webhook/admission.h"
#include "webhook/ray_cluster_cache.h"
#include "webhook/repair.h"

namespace rayberth {

// The admission routes, with the caches and the repair loop behind them.
class Webhook {
 public:
  // All but `settings` must outlive it.
  Webhook(ApiClient& client, HttpServer& server, Metrics& metrics, Config settings);

  static std::vector<Right> rights();

  // For the caller to run and to monitor.
  std::vector<Watch*> watches() { return {&nodes_.watch(), &ray_clusters_.watch(), &pods_.watch()}; }

 private:
  // An error is a malformed request.
  using Hook = Task<Result<Verdict>> (Webhook::*)(AdmissionRequest&);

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
  Task<Result<Verdict>> admit_pod(AdmissionRequest& request);
  Task<Result<Verdict>> admit_binding(AdmissionRequest& request);
  Task<Result<Verdict>> admit_ray_cluster(AdmissionRequest& request);

  // For objects that are newer than the cache. Null when there is none; an error when no answer comes by the
  // deadline.
  Task<Result<Json>> fetch(const char* resource, std::string path, Clock::time_point deadline);
  // From the cache, or else fetched into `spare`.
  Task<const Node*> find_node(const std::string& name, Node& spare, Clock::time_point deadline);
  // Nothing when the pod's RayCluster has yet to be asked for.
  std::optional<OwnerRules> known_owner(const Pod& pod) const;
  Task<OwnerRules> fetch_owner(const Pod& pod, const std::string& namespace_name, Clock::time_point deadline);
  prometheus::Counter& lookups(const char* resource, const char* result);

  ApiClient* client_;
  Metrics* metrics_;
  Config settings_;
  NodeCache nodes_;
  RayClusterCache ray_clusters_;
  PodCache pods_;
  Repairer repairer_;
};

}  // namespace rayberth
