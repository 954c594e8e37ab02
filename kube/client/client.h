#pragma once

#include "kube/api/meta.h"
#include "kube/client/connection.h"
#include "kube/client/credentials.h"

namespace rayberth {

// Requests to one API server, over a pool of connections. It must outlive the requests made through it.
class ApiClient {
 public:
  ApiClient(asio::io_context& io, ClusterAccess access);

  asio::io_context& io() const { return *io_; }
  const ClusterAccess& access() const { return access_; }

  // Any HTTP status is a reply. An error means that none came.
  Task<Result<ApiReply>> send(ApiRequest request);
  Task<Result<ApiReply>> stream(ApiRequest request, BodySink sink);

  // Sends again, up to `attempts` times in all, while there is no reply, a 429 or a 5xx.
  Task<Result<ApiReply>> send_patiently(ApiRequest request, int attempts = 4);

  // The object at `path`; null when there is none.
  Task<Result<Json>> get(std::string path, Clock::duration timeout = std::chrono::seconds(30));

  // Reads the object and sends the merge patch that is made of it, again after a conflict. A null patch, or
  // an object that is gone, is success.
  using PatchMaker = std::function<Json(const Json&)>;
  Task<Result<>> edit(std::string path, PatchMaker make_patch, std::function<bool()> may_be_sent);

 private:
  Task<Result<ApiReply>> attempt(const ApiRequest& request, Clock::time_point deadline, const BodySink& sink);
  Task<Result<ApiReply>> authenticated(const ApiRequest& request, Clock::time_point deadline,
                                       const BodySink& sink);

  asio::io_context* io_;
  ClusterAccess access_;
  Credentials credentials_;
  KeyPair identity_;
  std::shared_ptr<ClientTls> tls_;
  std::vector<std::unique_ptr<Connection>> idle_;
  int in_flight_ = 0;
  Signal has_room_;
};

ApiRequest post(std::string path, const Json& body);
ApiRequest merge_patch(std::string path, const Json& patch);
// Takes one scheduling gate off a pod, and leaves the others.
ApiRequest remove_gate(const PodRef& pod, std::string_view gate);

// Whether a patch of a pod has been applied, or is no longer needed since the pod is gone, replaced or bound.
bool is_settled(const Result<ApiReply>& reply);

// Why a request failed, be it with or without a reply.
std::string describe(const Result<ApiReply>& reply);

// Text as one path segment or query value.
std::string url_escape(std::string_view text);
std::string pod_path(std::string_view namespace_name, std::string_view name);
std::string ray_cluster_path(std::string_view namespace_name, std::string_view name);
std::string node_path(std::string_view name);

}  // namespace rayberth
