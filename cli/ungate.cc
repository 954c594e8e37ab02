#include "cli/commands.h"
#include "kube/api/pod.h"
#include "kube/client/watch.h"
#include "labels/annotations.h"

namespace rayberth {

Result<int> run_ungate(const UngateOptions& options) {
  const auto access = find_cluster(options.kubeconfig, options.context);
  if (!access) return failure(access);
  asio::io_context io;
  ApiClient client(io, *access);
  std::vector<PodRef> gated;
  const auto note = [&](const Json& object) {
    const Pod pod = decode_pod(object);
    if (has(pod.gates, kGate)) gated.push_back({pod.meta.namespace_name, pod.meta.name, pod.meta.uid});
  };
  Watch unbound(client,
                {.resource = "pods",
                 .path = "/api/v1/pods",
                 .selectors = "fieldSelector=" + url_escape("spec.nodeName=")},
                {[] {}, note, [](const Json&) {}, [] {}});
  if (const auto listed = run_task(io, unbound.list()); !listed) return failure(listed);

  size_t left = 0;
  for (const PodRef& pod : gated) {
    const Result<ApiReply> reply = run_task(io, client.send_patiently(remove_gate(pod, kGate)));
    if (is_settled(reply)) continue;
    ++left;
    fmt::print(stderr, "rayberth: cannot patch pod {}/{}: {}\n", pod.namespace_name, pod.name,
               describe(reply));
  }
  if (left > 0) return fail("{} of {} pods still have the gate {}", left, gated.size(), kGate);
  fmt::print("Lifted the gate {} from {} pods.\n", kGate, gated.size());
  return 0;
}

}  // namespace rayberth
