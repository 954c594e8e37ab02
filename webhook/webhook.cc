#include "webhook/webhook.h"

#include "runtime/log.h"
#include "webhook/cluster_mutation.h"
#include "webhook/placement_mutation.h"
#include "webhook/pod_mutation.h"

namespace rayberth {
namespace {

// For all the lookups of one request; the binding hook is given two seconds.
constexpr auto kLookupTime = std::chrono::milliseconds(1500);

struct Binding {
  ObjectMeta meta;
  std::string node_name;
};

Binding decode_binding(const Json& object) {
  object.require("metadata").require("name");
  return {decode_meta(object), object.require("target").require("name").str()};
}

}  // namespace

Webhook::Webhook(ApiClient& client, HttpServer& server, Metrics& metrics, Config settings)
    : client_(&client),
      metrics_(&metrics),
      settings_(std::move(settings)),
      nodes_(client),
      ray_clusters_(client, settings_),
      pods_(client, settings_,
            {[this](const Pod& pod) { report_unenforced_rules(pod); },
             [this](const PodRef& pod) {
               if (!settings_.placement.enabled) repairer_.lift_gate(pod);
             },
             [this] { repairer_.wake(); }}),
      repairer_(client, pods_, nodes_, settings_.labels, metrics) {
  // A pod that was created while we were away is judged by its RayCluster's rules.
  pods_.watch().start_after(ray_clusters_.watch());
  add_route(server, "pods", "Pod", &Webhook::admit_pod);
  add_route(server, "bindings", "Binding", &Webhook::admit_binding);
  add_route(server, "rayclusters", "RayCluster", &Webhook::admit_ray_cluster);
  for (const char* resource : {"nodes", "pods", "rayclusters"}) {
    for (const char* result : {"found", "absent", "failed"}) lookups(resource, result);
  }
  const auto count = [this](bool (*test)(const PodCache::Entry&)) {
    return [this, test] { return static_cast<double>(pods_.count(test)); };
  };
  metrics.observe_value("rayberth_ray_pods", "Ray heads and workers.",
                        count([](const PodCache::Entry&) { return true; }));
  metrics.observe_value("rayberth_pods_awaiting_repair", "Ray pods that are bound and not yet stamped.",
                        count([](const PodCache::Entry& pod) {
                          return pod.open && !pod.open->node_name.empty() && pod.open->needs_repair();
                        }));
  metrics.observe_value("rayberth_pods_needing_replacement", "Ray pods that run without their node's labels.",
                        count([](const PodCache::Entry& pod) { return pod.needs_replacement; }));
  metrics.observe_value("rayberth_nodes", "Nodes in the cache.",
                        [this] { return static_cast<double>(nodes_.size()); });
  spawn(client.io(), repairer_.run());
}

std::vector<Right> Webhook::rights() {
  return {{"get", "nodes"},
          {"get", "pods"},
          {"get", "rayclusters", "ray.io"},
          {"patch", "pods"},
          {"create", "events"}};
}

void Webhook::report_unenforced_rules(const Pod& pod) {
  const OwnerRules owner = known_owner(pod).value_or(assumed_owner_rules(pod, settings_));
  if (const auto notice = unenforced_rules(pod, owner, settings_))
    repairer_.report({pod.meta.namespace_name, pod.meta.name, pod.meta.uid}, *notice);
}

void Webhook::add_route(HttpServer& server, const std::string& name, const char* kind, Hook hook) {
  const auto counter = [&](const char* result) {
    return &metrics_->counter("rayberth_admissions_total", "Admission requests, by hook and result.",
                              {{"hook", name}, {"result", result}});
  };
  const Route route{hook, kind, counter("patched"), counter("unchanged"), counter("denied")};
  server.route("POST", "/mutate/" + name,
               [this, route](std::string_view body) { return review(route, body); });
}

prometheus::Counter& Webhook::lookups(const char* resource, const char* result) {
  return metrics_->counter("rayberth_cache_misses_total",
                           "Objects fetched during admission, by what came of it.",
                           {{"resource", resource}, {"result", result}});
}

Task<HttpResponse> Webhook::review(Route route, std::string_view body) {
  Result<AdmissionRequest> request = parse_admission(body);
  if (!request) co_return text_response(400, request.error().message);
  Result<Verdict> verdict;
  // A registration that is too wide must not block anything.
  if (request->kind == route.kind) verdict = co_await (this->*route.hook)(*request);
  if (!verdict) co_return text_response(400, "request.object: " + verdict.error().message);

  if (verdict->denial.empty()) {
    (verdict->patch.empty() ? route.unchanged : route.patched)->Increment();
  } else {
    route.denied->Increment();
    log::info("refused",
              {{"kind", route.kind}, {"namespace", request->namespace_name}, {"cause", verdict->denial}});
  }
  if (log::enabled(log::Level::kDebug))
    log::debug("admitted", {{"kind", route.kind}, {"patch", verdict->patch}});
  HttpResponse response;
  response.body = encode_admission(request->uid, *verdict);
  co_return response;
}

Task<Result<Json>> Webhook::fetch(const char* resource, std::string path, Clock::time_point deadline) {
  Result<Json> object = co_await client_->get(std::move(path), deadline - Clock::now());
  if (!object) {
    lookups(resource, "failed").Increment();
    log::warn("a lookup failed; the pod is admitted without it", {{"error", object.error().message}});
  } else {
    lookups(resource, object->is_null() ? "absent" : "found").Increment();
  }
  co_return object;
}

Task<const Node*> Webhook::find_node(const std::string& name, Node& spare, Clock::time_point deadline) {
  if (const Node* cached = nodes_.find(name)) co_return cached;
  if (!is_object_name(name)) co_return nullptr;
  const Result<Json> object = co_await fetch("nodes", node_path(name), deadline);
  Result<Node> node = object ? decode(*object, decode_node) : failure(object);
  if (!node) co_return nullptr;
  spare = std::move(*node);
  co_return &spare;
}

std::optional<OwnerRules> Webhook::known_owner(const Pod& pod) const {
  const Owner& owner = pod.meta.controller;
  if (owner.kind == "RayCluster" && is_object_name(owner.name) && wants_labels(pod)) {
    if (const OwnerRules* cached = ray_clusters_.find(owner.uid)) return *cached;
    if (!ray_clusters_.is_absent(owner.uid)) return std::nullopt;
  }
  return assumed_owner_rules(pod, settings_);
}

Task<OwnerRules> Webhook::fetch_owner(const Pod& pod, const std::string& namespace_name,
                                      Clock::time_point deadline) {
  const Owner& owner = pod.meta.controller;
  const Result<Json> object = co_await fetch(
      "rayclusters",
      fmt::format("/apis/ray.io/v1/namespaces/{}/rayclusters/{}", url_escape(namespace_name), owner.name),
      deadline);
  std::optional<OwnerRules> rules;
  std::ignore = decode(object.value_or(Json()), [&](const Json& cluster) {
    if (cluster["metadata"]["uid"].str() == owner.uid) rules = decode_owner_rules(cluster, settings_);
  });
  if (object && !rules) ray_clusters_.note_absent(owner.uid);
  co_return rules.value_or(assumed_owner_rules(pod, settings_));
}

Task<Result<Verdict>> Webhook::admit_pod(AdmissionRequest& request) {
  Verdict verdict;
  if (request.operation != "CREATE") co_return verdict;
  Result<Pod> pod = decode(request.object, decode_pod);
  if (!pod) co_return failure(pod);
  const auto deadline = Clock::now() + kLookupTime;
  std::optional<OwnerRules> owner = known_owner(*pod);
  if (!owner) owner = co_await fetch_owner(*pod, request.namespace_name, deadline);
  Node spare;
  const Node* node = nullptr;
  if (!pod->node_name.empty() && wants_labels(*pod))
    node = co_await find_node(pod->node_name, spare, deadline);

  // The extender keeps about visiblePods in view, so that many are a backlog even while some are being
  // replaced.
  owner->behind_backlog = std::cmp_greater(pods_.refused(), settings_.placement.queue.visible_pods / 2);
  Editor editor(request.object);
  const auto notices = mutate_pod(editor, std::move(*pod), node, *owner, settings_);
  if (notices) {
    verdict.patch = editor.take_patch();
    for (const Notice& notice : *notices) verdict.warnings.push_back("rayberth: " + notice.message);
  } else {
    verdict.denial = notices.error().message;
  }
  co_return verdict;
}

Task<Result<Verdict>> Webhook::admit_ray_cluster(AdmissionRequest& request) {
  co_return review_ray_cluster(request, settings_);
}

Task<Result<Verdict>> Webhook::admit_binding(AdmissionRequest& request) {
  Verdict verdict;
  if (request.operation != "CREATE") co_return verdict;
  Result<Binding> binding = decode(request.object, decode_binding);
  if (!binding) co_return failure(binding);
  ObjectMeta& meta = binding->meta;
  if (!request.namespace_name.empty()) meta.namespace_name = request.namespace_name;
  const auto deadline = Clock::now() + kLookupTime;

  // Without a UID, a closed entry can be an earlier pod of the same name.
  std::optional<OpenPod> pod;
  const PodCache::Entry* cached = pods_.find(meta.key());
  if (cached != nullptr &&
      (meta.uid.empty() ? cached->open && cached->open->node_name.empty() : meta.uid == cached->uid)) {
    if (cached->open) pod = *cached->open;
  } else if (is_object_name(meta.namespace_name) && is_object_name(meta.name)) {
    const Result<Json> object = co_await fetch("pods", pod_path(meta.namespace_name, meta.name), deadline);
    if (const auto fetched = object ? decode(*object, decode_pod) : failure(object))
      pod = open_pod(*fetched, settings_.labels);
  }
  if (!pod) co_return verdict;
  Node spare;
  const Node* node = co_await find_node(binding->node_name, spare, deadline);
  if (node == nullptr) co_return verdict;

  Editor editor(request.object);
  stamp_binding(editor, pod->stamp, stamp_for(pod->labels, node, settings_.labels));
  verdict.patch = editor.take_patch();
  co_return verdict;
}

}  // namespace rayberth
