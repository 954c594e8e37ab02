#include "kube/client/client.h"

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "document/read.h"
#include "kube/api/resources.h"
#include "runtime/log.h"

namespace rayberth {
namespace {

// More would only queue in the API server, at the price of a TLS handshake each.
constexpr int kMaxInFlight = 16;

}  // namespace

ApiClient::ApiClient(asio::io_context& io, ClusterAccess access)
    : io_(&io), access_(std::move(access)), credentials_(io, access_), has_room_(io) {
  if (access_.skip_verification)
    log::warn("the kubeconfig turns off the check of the API server's certificate");
}

Task<Result<ApiReply>> ApiClient::attempt(const ApiRequest& request, Clock::time_point deadline,
                                          const BodySink& sink) {
  const Result<Credential> credential = co_await credentials_.get();
  if (!credential) co_return failure(credential);
  if (!tls_ || credential->certificate != identity_) {
    const auto tls = make_client_tls(access_, credential->certificate);
    if (!tls) co_return failure(tls);
    tls_ = *tls;
    identity_ = credential->certificate;
    idle_.clear();
  }
  std::erase_if(idle_, [](const auto& connection) { return !connection->reusable(); });
  // As kubectl does, never send a token in the clear.
  const std::string token = access_.tls ? credential->token : "";
  for (;;) {
    std::unique_ptr<Connection> connection;
    if (idle_.empty()) {
      connection = std::make_unique<Connection>(*io_, access_, tls_);
      const Result<> opened = co_await connection->open(deadline);
      if (!opened) co_return failure(opened);
    } else {
      connection = std::move(idle_.back());
      idle_.pop_back();
    }
    if (request.may_be_sent && !request.may_be_sent()) co_return fail("it was too late to send the request");
    Result<ApiReply> reply = co_await connection->exchange(request, token, deadline, sink);
    // What broke this connection has probably broken the others.
    if (!reply) idle_.clear();
    if (connection->was_closed_idle()) continue;
    if (connection->reusable()) idle_.push_back(std::move(connection));
    co_return reply;
  }
}

Task<Result<ApiReply>> ApiClient::authenticated(const ApiRequest& request, Clock::time_point deadline,
                                                const BodySink& sink) {
  Result<ApiReply> reply = co_await attempt(request, deadline, sink);
  if (reply && reply->status == 401) {
    credentials_.invalidate();
    reply = co_await attempt(request, deadline, sink);
  }
  co_return reply;
}

Task<Result<ApiReply>> ApiClient::send(ApiRequest request) {
  const auto deadline = Clock::now() + request.timeout;
  while (in_flight_ >= kMaxInFlight) {
    const bool has_room = co_await has_room_.wait(deadline);
    if (!has_room) co_return fail("timed out behind {} other requests to the API server", kMaxInFlight);
  }
  ++in_flight_;
  const BodySink whole_body;
  Result<ApiReply> reply = co_await authenticated(request, deadline, whole_body);
  --in_flight_;
  has_room_.notify_one();
  co_return reply;
}

Task<Result<ApiReply>> ApiClient::stream(ApiRequest request, BodySink sink) {
  co_return co_await authenticated(request, Clock::now() + request.timeout, sink);
}

Task<Result<ApiReply>> ApiClient::send_patiently(ApiRequest request, int attempts) {
  Backoff backoff;
  for (;;) {
    Result<ApiReply> reply = co_await send(request);
    if (--attempts <= 0 || (reply && reply->status != 429 && reply->status < 500)) co_return reply;
    const Clock::duration delay = backoff.next(reply ? reply->retry_after : Clock::duration());
    co_await sleep_for(delay);
  }
}

Task<Result<Json>> ApiClient::get(std::string path, Clock::duration timeout) {
  const ApiRequest request{.path = std::move(path), .timeout = timeout};
  const Result<ApiReply> reply = co_await send(request);
  if (reply && reply->status == 404) co_return Json();
  if (!reply || !reply->ok()) co_return fail("GET {}: {}", request.path, describe(reply));
  co_return parse_json(reply->body, {.max_values = reply->body.size()});
}

Task<Result<>> ApiClient::edit(std::string path, PatchMaker make_patch, std::function<bool()> may_be_sent) {
  constexpr int kMostAttempts = 5;
  for (int attempt = 1;; ++attempt) {
    const Result<Json> object = co_await get(path);
    if (object && object->is_null()) co_return Result<>();
    const Result<Json> patch = object ? decode(*object, make_patch) : failure(object);
    if (!patch) co_return failure(patch);
    if (patch->is_null()) co_return Result<>();
    ApiRequest request = merge_patch(path, *patch);
    request.may_be_sent = may_be_sent;
    const Result<ApiReply> reply = co_await send_patiently(request);
    if (reply && (reply->ok() || reply->status == 404)) co_return Result<>();
    if (!reply || reply->status != 409 || attempt == kMostAttempts)
      co_return fail("PATCH {}: {}", path, describe(reply));
  }
}

ApiRequest post(std::string path, const Json& body) {
  return {"POST", std::move(path), to_json(body)};
}

ApiRequest merge_patch(std::string path, const Json& patch) {
  return {"PATCH", std::move(path), to_json(patch), "application/merge-patch+json"};
}

ApiRequest remove_gate(const PodRef& pod, std::string_view gate) {
  Json patch;
  patch.edit("metadata").edit("uid") = pod.uid;
  patch.edit("spec").edit("schedulingGates") =
      Json::Array(1, Json::Object{{"$patch", "delete"}, {"name", gate}});
  return {"PATCH", pod_path(pod.namespace_name, pod.name), to_json(patch),
          "application/strategic-merge-patch+json"};
}

bool is_settled(const Result<ApiReply>& reply) {
  if (!reply) return false;
  // A policy's denial is a 422 too. From 1.35, a pod that has been bound meanwhile takes no nomination.
  if (reply->status == 422)
    return reply->body.contains("metadata.uid") ||
           reply->body.contains("status.nominatedNodeName: Forbidden");
  return reply->ok() || reply->status == 404 || reply->status == 409;
}

std::string describe(const Result<ApiReply>& reply) {
  return reply ? reply->describe() : reply.error().message;
}

std::string url_escape(std::string_view text) {
  // A dot is escaped too, so that no name can be a path's "..".
  return boost::urls::encode(text, boost::urls::unreserved_chars - '.');
}

std::string pod_path(std::string_view namespace_name, std::string_view name) {
  return fmt::format("/api/v1/namespaces/{}/pods/{}", url_escape(namespace_name), url_escape(name));
}

std::string ray_cluster_path(std::string_view namespace_name, std::string_view name) {
  return resource_named("RayCluster").path(url_escape(namespace_name)) + '/' + url_escape(name);
}

std::string node_path(std::string_view name) {
  return "/api/v1/nodes/" + url_escape(name);
}

}  // namespace rayberth
