#include "tests/support/control_plane.h"

#include <set>

#include "document/read.h"
#include "kube/client/client.h"

namespace rayberth {
namespace {

std::string script() {
  return source_path("scripts/control-plane");
}

std::string collection_of(const Json& object) {
  static const Strings cluster_wide = {"Node",
                                       "Namespace",
                                       "PriorityClass",
                                       "MutatingWebhookConfiguration",
                                       "CustomResourceDefinition",
                                       "ClusterRole",
                                       "ClusterRoleBinding",
                                       "RuntimeClass",
                                       "PersistentVolume",
                                       "CSINode",
                                       "DeviceClass",
                                       "DeviceTaintRule",
                                       "ResourceSlice"};
  const std::string& version = object["apiVersion"].str();
  const std::string& kind = object["kind"].str();
  const std::string& named = object["metadata"]["namespace"].str();
  return fmt::format("/{}/{}{}/{}{}", version.contains('/') ? "apis" : "api", version,
                     has(cluster_wide, kind) ? "" : "/namespaces/" + (named.empty() ? "default" : named),
                     lower(kind), kind.ends_with('s') ? "es" : "s");
}

Json body_of(ControlPlane::Reply reply, const std::string& what) {
  if (reply.status / 100 != 2)
    throw std::runtime_error(fmt::format("{}: {} {}", what, reply.status, to_json(reply.body)));
  return std::move(reply.body);
}

}  // namespace

int free_port() {
  // A port that was given out may not be listened on yet.
  static std::set<int> given;
  for (;;) {
    if (const int port = std::stoi(output_of({script(), "port"})); given.insert(port).second) return port;
  }
}

struct ControlPlane::Client {
  explicit Client(const std::string& kubeconfig) : api(io, must(read_kubeconfig({kubeconfig}))) {}

  Task<> create_from(const std::vector<Json>& objects, size_t& next, size_t& done, std::string& error) {
    while (next < objects.size()) {
      const Json& object = objects[next++];
      const ApiRequest request = post(collection_of(object), object);
      const Result<ApiReply> reply = co_await api.send_patiently(request);
      if (!reply || !reply->ok()) error = describe(reply);
      ++done;
    }
  }

  asio::io_context io;
  ApiClient api;
};

ControlPlane::ControlPlane(std::string_view feature_gates) {
  for (const char* program : {"etcd", "kube-apiserver", "kube-scheduler", "jq"})
    output_of({"sh", "-c", "type $0", program});
  output_of({script(), "init", directory_.path()});
  directory_.write("feature-gates", feature_gates);
  port_ = std::stoi(content_of(file("api.port")));
  client_ = std::make_unique<Client>(file("kubeconfig"));
  etcd_ = std::make_unique<Process>(Strings{script(), "etcd", directory_.path()});
  start_apiserver();
}

ControlPlane::~ControlPlane() = default;

void ControlPlane::start_apiserver() {
  apiserver_ = std::make_unique<Process>(Strings{script(), "apiserver", directory_.path()});
  const auto ready = [this] {
    return !apiserver_->running() ||
           (send("GET", "/readyz").status == 200 && send("GET", "/api/v1/namespaces/default").status == 200);
  };
  if (!eventually(ready, std::chrono::seconds(120)) || !apiserver_->running()) {
    throw std::runtime_error("kube-apiserver did not start:\n" + etcd_->err() + apiserver_->err());
  }
}

std::unique_ptr<Process> ControlPlane::start_scheduler(const Json& config) {
  const std::string path = directory_.write(fmt::format("scheduler-{}.json", ++files_made_), to_json(config));
  return std::make_unique<Process>(Strings{script(), "scheduler", directory_.path(), path});
}

std::unique_ptr<Process> ControlPlane::start_controllers(const std::string& names) {
  output_of({"sh", "-c", "type kube-controller-manager"});
  return std::make_unique<Process>(Strings{script(), "controllers", directory_.path(), names});
}

std::string ControlPlane::kubeconfig(std::string_view user, std::string_view cluster) {
  Json config = load(file("kubeconfig"));
  for (const auto& [kind, change] : {std::pair{"user", user}, {"cluster", cluster}}) {
    Json& entry = config.edit(fmt::format("{}s", kind)).edit_items()[0].edit(kind);
    entry = merged(entry, yaml(change));
  }
  return directory_.write(fmt::format("kubeconfig-{}", ++files_made_), to_yaml(config));
}

std::string ControlPlane::kubeconfig_through(int proxy_port, std::string_view user) {
  return kubeconfig(user, fmt::format("server: https://127.0.0.1:{}", proxy_port));
}

std::string ControlPlane::kubeconfig_of(const std::string& service_account,
                                        const std::string& namespace_name) {
  return kubeconfig("token: " + kubectl({"create", "token", service_account, "-n", namespace_name}).out);
}

Exited ControlPlane::helm(Strings arguments) const {
  arguments.insert(arguments.begin(), {"env", "HOME=" + directory_.path(), "helm", "-n", "rayberth",
                                       "--kubeconfig", file("kubeconfig")});
  return run(arguments);
}

Exited ControlPlane::kubectl(Strings arguments, std::string_view input) const {
  arguments.insert(arguments.begin(),
                   {"kubectl", "--kubeconfig", file("kubeconfig"), "--cache-dir", file("cache")});
  return run(arguments, input);
}

ControlPlane::Reply ControlPlane::send(const std::string& method, const std::string& path, const Json& body) {
  ApiRequest request = method == "PATCH" ? merge_patch(path, body)
                                         : ApiRequest{method, path, body.is_null() ? "" : to_json(body)};
  if (method == "PATCH" && body.is_array()) request.content_type = "application/json-patch+json";
  request.timeout = std::chrono::minutes(5);
  const auto reply = run_task(client_->io, client_->api.send(request));
  if (!reply) return {0, Json::Object{{"message", reply.error().message}}};
  return {reply->status,
          parse_json(reply->body, {.max_values = SIZE_MAX}).value_or(Json::Object{{"message", reply->body}})};
}

Json ControlPlane::get(const std::string& path) {
  return body_of(send("GET", path), path);
}
Json ControlPlane::create(const Json& object) {
  return body_of(try_create(object), "create " + object["kind"].str());
}
Json ControlPlane::patch(const std::string& path, const Json& merge) {
  return body_of(send("PATCH", path, merge), path);
}

void ControlPlane::remove(const std::string& path) {
  body_of(send("DELETE", path, yaml("{apiVersion: v1, kind: DeleteOptions, gracePeriodSeconds: 0}")), path);
}

ControlPlane::Reply ControlPlane::try_create(const Json& object, const std::string& query) {
  return send("POST", collection_of(object) + query, object);
}

void ControlPlane::create_all(const std::vector<Json>& objects) {
  size_t next = 0;
  size_t done = 0;
  std::string error;
  for (size_t i = 0; i < std::min<size_t>(objects.size(), 8); ++i)
    spawn(client_->io, client_->create_from(objects, next, done, error));
  client_->io.restart();
  while (done < objects.size()) client_->io.run_one();
  client_->io.poll();  // Workers that found nothing left to do still refer to these.
  if (!error.empty()) throw std::runtime_error(error);
}

Json ControlPlane::bound_pod(const std::string& name) {
  if (!eventually([&] { return !node_of(name).empty(); })) {
    throw std::runtime_error(name + " was not bound: " + to_json(pod(name)["status"]));
  }
  return pod(name);
}

Strings ControlPlane::events_of(const std::string& pod_name) {
  const Json list = get("/api/v1/namespaces/default/events?fieldSelector=involvedObject.name%3D" + pod_name);
  Strings events;
  for (const Json& event : list["items"].items())
    events.push_back(event["reason"].str() + ": " + event["message"].str());
  return events;
}

bool ControlPlane::has_event(const std::string& pod_name, const std::string& text) {
  return eventually([&] { return join(events_of(pod_name), "\n").contains(text); });
}

void ControlPlane::clear() {
  for (const char* path : {"namespaces/default/pods", "namespaces/default/events", "nodes"})
    remove(fmt::format("/api/v1/{}", path));
  send("DELETE", kHistoryUrl);
}

}  // namespace rayberth
