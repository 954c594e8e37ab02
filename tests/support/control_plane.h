#pragma once

#include <memory>

#include "tests/support/objects.h"
#include "tests/support/process.h"

namespace rayberth {

int free_port();

// A real etcd and kube-apiserver on loopback, and a blocking client with every right.
class ControlPlane {
 public:
  struct Reply {
    int status = 0;
    Json body;

    const std::string& message() const { return body["message"].str(); }
  };

  // The gates are for kube-apiserver and kube-scheduler alike, as `Name=true,Name=false`.
  explicit ControlPlane(std::string_view feature_gates = "");
  ~ControlPlane();
  ControlPlane(const ControlPlane&) = delete;
  ControlPlane& operator=(const ControlPlane&) = delete;

  // ca.crt, server.crt, server.key, client.crt, client.key or kubeconfig.
  std::string file(const std::string& name) const { return directory_.path(name); }
  int port() const { return port_; }
  // A new kubeconfig. `user` and `cluster` are YAML, merged over the administrator's.
  std::string kubeconfig(std::string_view user = "{}", std::string_view cluster = "{}");
  std::string kubeconfig_through(int proxy_port, std::string_view user = "{}");
  std::string kubeconfig_of(const std::string& service_account,
                            const std::string& namespace_name = "rayberth");
  Exited kubectl(Strings arguments, std::string_view input = {}) const;
  // In the namespace `rayberth`.
  Exited helm(Strings arguments) const;

  const Process& apiserver() const { return *apiserver_; }
  const Process& etcd() const { return *etcd_; }
  void stop_apiserver() { apiserver_.reset(); }
  void start_apiserver();
  // A kube-scheduler, with the default profile unless `config` says otherwise.
  std::unique_ptr<Process> start_scheduler(const Json& config = Json::Object());
  // A kube-controller-manager with only these controllers, such as `deployment,replicaset`.
  std::unique_ptr<Process> start_controllers(const std::string& names);

  Reply send(const std::string& method, const std::string& path, const Json& body = {});
  // These throw unless the API server agrees. Objects with no namespace go to `default`.
  Json get(const std::string& path);
  Json create(const Json& object);
  void create_all(const std::vector<Json>& objects);
  Json patch(const std::string& path, const Json& merge);
  void remove(const std::string& path);
  Reply try_create(const Json& object, const std::string& query = "");

  Json pod(const std::string& name) { return get(pod_url(name)); }
  void remove_pod(const std::string& name) { remove(pod_url(name)); }
  Json::Array pods() { return get("/api/v1/pods")["items"].items(); }
  std::string node_of(const std::string& pod_name) { return pod(pod_name)["spec"]["nodeName"].str(); }
  // Waits until the pod is bound.
  Json bound_pod(const std::string& name);
  // `reason: message` of each Event about the pod.
  Strings events_of(const std::string& pod_name);
  // Waits for an Event with this text in it.
  bool has_event(const std::string& pod_name, const std::string& text);
  // Removes every pod, Event and node, and the history.
  void clear();

  static constexpr const char* kHistoryUrl = "/api/v1/namespaces/default/configmaps/rayberth-history";
  static std::string pod_url(const std::string& name) { return "/api/v1/namespaces/default/pods/" + name; }

 private:
  struct Client;

  TempDir directory_;
  int port_ = 0;
  int files_made_ = 0;
  std::unique_ptr<Process> etcd_;
  std::unique_ptr<Process> apiserver_;
  std::unique_ptr<Client> client_;
};

}  // namespace rayberth
