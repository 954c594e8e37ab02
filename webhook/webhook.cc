#include "webhook/webhook.h"

#include <malloc.h>

#include "document/read.h"
#include "runtime/log.h"
#include "webhook/affinity.h"
#include "webhook/cluster_mutation.h"
#include "webhook/drain.h"
#include "webhook/other_pods.h"
#include "webhook/pod_mutation.h"

namespace rayberth {
namespace {

// For all the lookups of one request; the binding hook is given two seconds.
constexpr auto kLookupTime = std::chrono::milliseconds(1500);

// Of memory, for a patch. Encoding makes several copies of it.
constexpr size_t kHeaviestPatch = size_t{4} << 20;

constexpr size_t kLongestUid = 128;

struct Binding {
  ObjectMeta meta;
  std::string node_name;
};

Binding decode_binding(const Json& object) {
  object.require("metadata").require("name");
  return {decode_meta(object), object.require("target").require("name").str()};
}

// The extender stamps its own Bindings, and may know devices that this replica has yet to see or may not
// read.
void keep_gpu_labels(const StringMap& offered, Stamp& stamp) {
  if (value_of(offered, kNodeStatus) != value_of(stamp.annotations, kNodeStatus)) return;
  const StringMap theirs = parse_string_map(value_of(offered, kLabelsStatus));
  if (!theirs.contains("rayberth.io/gpu-model")) return;
  StringMap ours = parse_string_map(value_of(stamp.annotations, kLabelsStatus));
  for (const char* key : {"rayberth.io/gpu-model", "nvidia.com/gpu.product"}) {
    if (const std::string& value = value_of(theirs, key); !value.empty() && is_label_value(value))
      ours[key] = value;
  }
  stamp.annotations[std::string(kLabelsStatus)] = to_json(ours);
}

// Rules go into each of the pod's affinity terms, once for each label that can express them. Throws BadValue.
void check_affinity(const Json& object, const Pod& pod, const Config& config) {
  const Json& terms = object["spec"]["affinity"]["nodeAffinity"]
                            ["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"];
  if (terms.items().empty() || !(wants_labels(pod) || is_taken(object, pod, config.placement))) return;
  const CompiledRules rules =
      compile_rules(parse_directives(pod.meta.annotations).value_or(Directives()), config.labels);
  size_t weight = weight_of(terms);
  size_t count = terms.items().size();
  for (const std::vector<Term>& choices : rules.conditions) {
    if (weight > kHeaviestPatch) break;
    weight *= choices.size();
    for (const Term& choice : choices) {
      for (const Requirement& requirement : choice)
        weight += count * weight_of(encode_requirement(requirement));
    }
    count *= choices.size();
  }
  if (weight > kHeaviestPatch) terms.reject("there are too many terms to add rayberth's rules to");
}

// glibc keeps freed memory that lies below any block in use, and the next large request would come on top.
void return_free_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace

Webhook::Webhook(ApiClient& client, HttpServer& server, Metrics& metrics, Config settings,
                 const std::string& namespaces)
    : client_(&client),
      metrics_(&metrics),
      settings_(std::move(settings)),
      scope_(client, namespaces),
      group_labels_(client, settings_),
      slices_(client, settings_.placement.gpu_resources),
      nodes_(client, slices_),
      ray_clusters_(client, settings_,
                    [this](const Json& cluster) {
                      if (scope_.contains(cluster["metadata"]["namespace"].str()))
                        group_labels_.look_at(cluster);
                    }),
      pods_(client, settings_,
            {[this](const Pod& pod) { report_unenforced_rules(pod); }, [this] { repairer_.wake(); }}),
      pending_(client, settings_.placement,
               {[this](const Pod& pod) { report_unenforced_rules(pod); },
                [this](const PodRef& pod) {
                  if (!settings_.placement.enabled) repairer_.lift_gate(pod);
                }}),
      repairer_(client, pods_, nodes_, scope_, settings_.labels, metrics) {
  // A pod that was created while we were away is judged by its RayCluster's rules.
  pods_.watch().start_after(ray_clusters_.watch());
  // A pod is repaired as soon as its node is known, and only once.
  nodes_.watch().start_after(slices_.watch());
  pending_.watch().start_after(ray_clusters_.watch());
  if (scope_.watch() != nullptr) ray_clusters_.watch().start_after(*scope_.watch());
  add_route(server, "pods", "Pod", &Webhook::admit_pod);
  add_route(server, "bindings", "Binding", &Webhook::admit_binding);
  add_route(server, "rayclusters", "RayCluster", &Webhook::admit_ray_cluster);
  add_route(server, "rayjobs", "RayJob", &Webhook::admit_cluster_owner);
  add_route(server, "rayservices", "RayService", &Webhook::admit_cluster_owner);
  for (const char* resource : {"nodes", "pods", "rayclusters"}) {
    for (const char* result : {"found", "absent", "failed"}) misses(resource, result);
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
  spawn(client.io(), group_labels_.run());
}

std::vector<Informer*> Webhook::watches() {
  std::vector<Informer*> all = {&slices_.watch(), &nodes_.watch(), &ray_clusters_.watch(), &pods_.watch(),
                                &pending_.watch()};
  if (scope_.watch() != nullptr) all.push_back(scope_.watch());
  return all;
}

std::vector<Right> Webhook::rights() {
  return {{"get", "nodes"},
          {"get", "pods"},
          {"get", "rayclusters", "ray.io"},
          {"patch", "pods"},
          {"create", "events"}};
}

void Webhook::report_unenforced_rules(const Pod& pod) {
  const OwnerRules owner =
      known_owner(pod, pod.meta.namespace_name).value_or(assumed_owner_rules(pod, settings_));
  for (const auto& notice : {unenforced_rules(pod, owner, settings_), missing_drain(pod.meta.annotations)}) {
    if (notice) repairer_.report({pod.meta.namespace_name, pod.meta.name, pod.meta.uid}, *notice);
  }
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

prometheus::Counter& Webhook::misses(const char* resource, const char* result) {
  return metrics_->counter("rayberth_cache_misses_total",
                           "Objects fetched during admission, by what came of it.",
                           {{"resource", resource}, {"result", result}});
}

Task<HttpResponse> Webhook::review(Route route, std::string_view body) {
  Lookups lookups;
  HttpResponse response = answer(route, body, lookups);
  if (lookups.pending()) {
    co_await look_up(lookups);
    response = answer(route, body, lookups);
  }
  if (body.size() > size_t{256} << 10) return_free_memory();
  co_return response;
}

HttpResponse Webhook::answer(const Route& route, std::string_view body, Lookups& lookups) {
  Result<AdmissionRequest> request = parse_admission(body, route.kind, settings_.placement.all_gpu_pods);
  if (!request) return text_response(400, request.error().message);
  Result<Verdict> verdict;
  // A registration that is too wide must not block anything.
  if (request->kind == route.kind) verdict = (this->*route.hook)(*request, lookups);
  if (lookups.pending()) return {};
  if (!verdict) return text_response(400, "request.object: " + verdict.error().message);
  if (verdict->patch.size() > kHeaviestPatch)
    return text_response(400, "request.object: its patch would be larger than 4 MiB");

  if (verdict->denial.empty()) {
    (verdict->patch.empty() ? route.unchanged : route.patched)->Increment();
  } else {
    route.denied->Increment();
    log::info("refused",
              {{"kind", route.kind}, {"namespace", request->namespace_name}, {"cause", verdict->denial}});
  }
  if (log::enabled(log::Level::kDebug))
    log::debug("admitted",
               {{"kind", route.kind}, {"patch", parse_json(verdict->patch).value_or(Json::Array())}});
  HttpResponse response;
  response.body = encode_admission(request->uid, *verdict);
  return response;
}

Task<> Webhook::fetch(const char* resource, std::string path, Clock::time_point deadline,
                      const std::function<void(const Json&)>& take) {
  const Result<Json> object = co_await client_->get(std::move(path), deadline - Clock::now());
  if (!object) {
    misses(resource, "failed").Increment();
    log::warn("a lookup failed; the pod is admitted without it", {{"error", object.error().message}});
    co_return;
  }
  misses(resource, object->is_null() ? "absent" : "found").Increment();
  std::ignore = decode(*object, take);
}

Task<> Webhook::look_up(Lookups& lookups) {
  const auto deadline = Clock::now() + kLookupTime;
  lookups.done = true;
  if (const Owner& owner = lookups.owner_wanted; !owner.name.empty()) {
    const std::function<void(const Json&)> take = [&](const Json& cluster) {
      if (cluster["metadata"]["uid"].str() == owner.uid) {
        lookups.owner = decode_owner_rules(cluster, settings_);
      } else {
        ray_clusters_.note_absent(scoped_uid(lookups.namespace_name, owner.uid));
      }
    };
    co_await fetch("rayclusters", ray_cluster_path(lookups.namespace_name, owner.name), deadline, take);
  }
  if (!lookups.pod_wanted.empty()) {
    const std::function<void(const Json&)> take = [&](const Json& pod) {
      lookups.pod = open_pod(decode_pod(pod), settings_.labels);
    };
    co_await fetch("pods", pod_path(lookups.namespace_name, lookups.pod_wanted), deadline, take);
    if (!lookups.pod) co_return;
  }
  if (!lookups.node_wanted.empty()) {
    const std::function<void(const Json&)> take = [&](const Json& node) {
      if (node.is_null()) return;
      lookups.node = decode_node(node);
      lookups.node->devices = slices_.on_node(lookups.node_wanted);
    };
    co_await fetch("nodes", node_path(lookups.node_wanted), deadline, take);
  }
}

const Node* Webhook::find_node(const std::string& name, Lookups& lookups) {
  if (const Node* cached = nodes_.find(name)) return cached;
  if (is_object_name(name)) lookups.node_wanted = name;
  return lookups.node ? &*lookups.node : nullptr;
}

std::optional<OwnerRules> Webhook::known_owner(const Pod& pod, const std::string& namespace_name) const {
  const Owner& owner = pod.meta.controller;
  if (owner.kind == "RayCluster" && is_object_name(owner.name) && wants_labels(pod)) {
    const std::string uid = scoped_uid(namespace_name, owner.uid);
    if (const OwnerRules* cached = ray_clusters_.find(uid)) return *cached;
    if (!ray_clusters_.is_absent(uid)) return std::nullopt;
  }
  return assumed_owner_rules(pod, settings_);
}

Result<Verdict> Webhook::admit_pod(AdmissionRequest& request, Lookups& lookups) {
  Verdict verdict;
  if (request.operation != "CREATE") return verdict;
  Result<Pod> pod = decode(request.object, decode_pod);
  if (!pod) return failure(pod);
  if (pod->meta.namespace_name.empty()) pod->meta.namespace_name = request.namespace_name;
  const auto bounded =
      decode(request.object, [&](const Json& object) { check_affinity(object, *pod, settings_); });
  if (!bounded) return failure(bounded);
  std::optional<OwnerRules> owner = lookups.owner ? lookups.owner : known_owner(*pod, request.namespace_name);
  if (!owner && is_object_name(request.namespace_name) && pod->meta.controller.uid.size() <= kLongestUid) {
    lookups.namespace_name = request.namespace_name;
    lookups.owner_wanted = pod->meta.controller;
  }
  const Node* node =
      !pod->node_name.empty() && wants_labels(*pod) ? find_node(pod->node_name, lookups) : nullptr;
  if (lookups.pending()) return verdict;
  if (!owner) owner = assumed_owner_rules(*pod, settings_);

  owner->behind_backlog =
      settings_.placement.queue.is_backlog(static_cast<int64_t>(pending_.refused()), nodes_.size());
  Editor editor(request.object);
  const auto notices = mutate_pod(editor, std::move(*pod), node, *owner, settings_);
  if (notices) {
    verdict.patch = editor.take_patch();
    for (const Notice& notice : *notices) verdict.warnings.push_back("rayberth: " + notice.message);
  } else {
    verdict.denial = notices.error().message;
  }
  return verdict;
}

Result<Verdict> Webhook::admit_ray_cluster(AdmissionRequest& request, Lookups& /*lookups*/) {
  return review_ray_cluster(request, settings_, std::bind_front(&NodeCache::survey, &nodes_));
}

Result<Verdict> Webhook::admit_cluster_owner(AdmissionRequest& request, Lookups& /*lookups*/) {
  return review_cluster_owner(request, settings_.labels, std::bind_front(&NodeCache::survey, &nodes_));
}

Result<Verdict> Webhook::admit_binding(AdmissionRequest& request, Lookups& lookups) {
  Verdict verdict;
  if (request.operation != "CREATE") return verdict;
  Result<Binding> binding = decode(request.object, decode_binding);
  if (!binding) return failure(binding);
  ObjectMeta& meta = binding->meta;
  if (!request.namespace_name.empty()) meta.namespace_name = request.namespace_name;

  // Without a UID, a closed entry can be an earlier pod of the same name.
  const PodCache::Entry* cached = pods_.find(meta.key());
  const bool is_cached =
      cached != nullptr &&
      (meta.uid.empty() ? cached->open && cached->open->node_name.empty() : meta.uid == cached->uid);
  if (is_cached && cached->open) lookups.pod = *cached->open;
  if (!is_cached && is_object_name(meta.namespace_name) && is_object_name(meta.name)) {
    lookups.namespace_name = meta.namespace_name;
    lookups.pod_wanted = meta.name;
  }
  if (!lookups.pod && !lookups.pending()) return verdict;
  const Node* node = find_node(binding->node_name, lookups);
  if (lookups.pending() || node == nullptr) return verdict;

  Stamp stamp = stamp_for(lookups.pod->labels, node, settings_.labels);
  if (node->devices.gpu_product.empty()) keep_gpu_labels(meta.annotations, stamp);
  Editor editor(request.object);
  stamp_binding(editor, lookups.pod->stamp, stamp);
  verdict.patch = editor.take_patch();
  return verdict;
}

}  // namespace rayberth
