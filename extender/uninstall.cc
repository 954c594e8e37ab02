#include "extender/uninstall.h"

#include "extender/job_writer.h"
#include "kube/api/closure.h"
#include "kube/client/informer.h"
#include "labels/annotations.h"

namespace rayberth {
namespace {

Result<> list(ApiClient& client, InformerOptions options, std::function<void(const Json&)> note) {
  Informer watch(client, std::move(options), {std::move(note)});
  return run_task(client.io(), watch.list());
}

}  // namespace

Result<> lift_gates(ApiClient& client) {
  std::vector<PodRef> gated;
  const auto note = [&](const Json& object) {
    const Pod pod = decode_pod(object);
    if (has(pod.gates, kGate)) gated.push_back({pod.meta.namespace_name, pod.meta.name, pod.meta.uid});
  };
  const InformerOptions unbound{.resource = "pods",
                                .path = "/api/v1/pods",
                                .selectors = "fieldSelector=" + url_escape("spec.nodeName=")};
  if (auto listed = list(client, unbound, note); !listed) return listed;

  size_t left = 0;
  for (const PodRef& pod : gated) {
    const Result<ApiReply> reply = run_task(client.io(), client.send_patiently(remove_gate(pod, kGate)));
    if (is_settled(reply)) continue;
    ++left;
    fmt::print(stderr, "rayberth: cannot patch pod {}/{}: {}\n", pod.namespace_name, pod.name,
               describe(reply));
  }
  if (left > 0) return fail("{} of {} pods still have the gate {}", left, gated.size(), kGate);
  fmt::print("Lifted the gate {} from {} pods.\n", kGate, gated.size());
  return {};
}

Result<> open_nodes(ApiClient& client) {
  Strings closed;
  const auto note = [&](const Json& object) {
    if (const Node node = decode_node(object); node.closed_until) closed.push_back(node.name);
  };
  if (auto listed = list(client, {.resource = "nodes", .path = "/api/v1/nodes", .dispensable = true}, note);
      !listed)
    return listed;

  size_t left = 0;
  const auto open = [](const Json& node) { return closure_patch(node, std::nullopt); };
  for (const std::string& name : closed) {
    const Result<> done = run_task(client.io(), client.edit(node_path(name), open, {}));
    if (done) continue;
    ++left;
    fmt::print(stderr, "rayberth: cannot patch node {}: {}\n", name, done.error().message);
  }
  if (left > 0) return fail("{} of {} nodes still have the taint {}", left, closed.size(), kClosedTaint);
  if (!closed.empty()) fmt::print("Removed the taint {} from {} nodes.\n", kClosedTaint, closed.size());
  return {};
}

Result<> resume_jobs(ApiClient& client, const Resource& resource) {
  std::vector<ObjectRef> marked;
  const auto note = [&](const Json& object) {
    const ObjectMeta meta = decode_meta(object);
    if (meta.annotations.contains(kRequeueStatus))
      marked.emplace_back(std::string(resource.group.substr(std::string_view("/apis/").size())),
                          std::string(resource.kind), meta.namespace_name, meta.name, meta.uid);
  };
  InformerOptions options = options_for(resource);
  options.dispensable = true;
  if (auto listed = list(client, options, note); !listed) return listed;

  size_t left = 0;
  for (const ObjectRef& job : marked) {
    const auto done = run_task(client.io(), resume_job(&client, job, {}));
    if (done) continue;
    ++left;
    fmt::print(stderr, "rayberth: {}\n", done.error().message);
  }
  if (left > 0)
    return fail("{} of {} {} are still suspended for a requeue", left, marked.size(), resource.plural);
  if (!marked.empty()) fmt::print("Ended the requeue of {} {}.\n", marked.size(), resource.plural);
  return {};
}

// Each right goes before the policy that confines it.
Result<> revoke_right(ApiClient& client, const char* name) {
  for (const char* kind :
       {"rbac.authorization.k8s.io/v1/clusterrolebindings", "rbac.authorization.k8s.io/v1/clusterroles",
        "admissionregistration.k8s.io/v1/validatingadmissionpolicybindings",
        "admissionregistration.k8s.io/v1/validatingadmissionpolicies"}) {
    const ApiRequest request{"DELETE", fmt::format("/apis/{}/{}", kind, name)};
    const Result<ApiReply> reply = run_task(client.io(), client.send_patiently(request));
    if (!reply || (!reply->ok() && reply->status != 404))
      return fail("DELETE {}: {}", request.path, describe(reply));
  }
  return {};
}

}  // namespace rayberth
