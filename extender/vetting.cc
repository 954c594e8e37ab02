#include "extender/vetting.h"

#include "extender/protocol/bindings.h"
#include "kube/api/closure.h"
#include "kube/api/volumes.h"

namespace rayberth {
namespace {

Task<Result<Json>> get_existing(ApiClient* client, std::string path) {
  Result<Json> object = co_await client->get(path);
  if (object && object->is_null()) co_return fail("GET {}: not found", path);
  co_return object;
}

Task<Result<NodeConstraint>> nodes_of_claim(ApiClient* client, std::string namespace_name, std::string name) {
  const std::string path = fmt::format("/api/v1/namespaces/{}/persistentvolumeclaims/{}",
                                       url_escape(namespace_name), url_escape(name));
  const Result<Json> claim = co_await get_existing(client, path);
  const auto read_names = [](const Json& read) {
    return Strings{read["spec"]["volumeName"].str(), read["spec"]["storageClassName"].str()};
  };
  const Result<Strings> names = claim ? decode(*claim, read_names) : failure(claim);
  if (!names) co_return failure(names);
  const bool is_bound = !names->front().empty();
  const std::string source_path = is_bound
                                      ? "/api/v1/persistentvolumes/" + url_escape(names->front())
                                      : "/apis/storage.k8s.io/v1/storageclasses/" + url_escape(names->back());
  const Result<Json> source = co_await get_existing(client, source_path);
  if (!source) co_return failure(source);
  if (is_bound) co_return decode(*source, decode_nodes_of_volume);
  const auto nodes = decode(*source, decode_nodes_of_class);
  if (!nodes) co_return failure(nodes);
  if (!*nodes) co_return fail("claim {} has no volume, and its class makes none", name);
  co_return **nodes;
}

Task<Result<>> try_binding(ApiClient* client, Vet request) {
  if (request.node_name.empty()) co_return Result<>();
  const PodRef& pod = request.pod;
  const ApiRequest dry_run = post(pod_path(pod.namespace_name, pod.name) + "/binding?dryRun=All",
                                  bare_binding(pod, request.node_name));
  const Result<ApiReply> reply = co_await client->send_patiently(dry_run);
  if (reply && reply->ok()) co_return Result<>();
  co_return fail("its Binding would fail: {}", describe(reply));
}

}  // namespace

Task<Result<std::vector<NodeConstraint>>> nodes_of_volumes(ApiClient* client, PodRef ref) {
  const Result<Json> pod = co_await get_existing(client, pod_path(ref.namespace_name, ref.name));
  const Result<Strings> claims = pod ? decode(*pod, decode_volume_claims) : failure(pod);
  if (!claims) co_return failure(claims);
  std::vector<NodeConstraint> volumes;
  for (const std::string& name : *claims) {
    Result<NodeConstraint> nodes = co_await nodes_of_claim(client, ref.namespace_name, name);
    if (!nodes) co_return failure(nodes);
    if (*nodes != NodeConstraint()) volumes.push_back(std::move(*nodes));
  }
  co_return volumes;
}

Task<Result<>> tolerate_closed_nodes(ApiClient& client, PodRef pod) {
  const ApiClient::PatchMaker make_patch = [&](const Json& read) {
    return read["metadata"]["uid"].str() == pod.uid ? toleration_patch(read) : Json();
  };
  const std::function<bool()> always;
  co_return co_await client.edit(pod_path(pod.namespace_name, pod.name), make_patch, always);
}

Task<VetResult> vet(ApiClient& client, Vet request) {
  VetResult result;
  result.uid = request.pod.uid;
  Result<std::vector<NodeConstraint>> volumes = co_await nodes_of_volumes(&client, request.pod);
  Result<> outcome = volumes ? Result<>() : failure(volumes);
  if (outcome) outcome = co_await try_binding(&client, request);
  if (outcome) outcome = co_await tolerate_closed_nodes(client, request.pod);
  if (outcome) {
    result.volumes = std::move(*volumes);
  } else {
    result.refusal = fmt::format("pod {} could not start: {}", request.pod.name, outcome.error().message);
  }
  co_return result;
}

}  // namespace rayberth
