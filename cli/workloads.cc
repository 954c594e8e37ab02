#include "cli/workloads.h"

#include <set>

#include "cli/manifests.h"
#include "document/read.h"
#include "runtime/files.h"
#include "simulate/trace.h"

namespace rayberth {
namespace {

// Pods that stay where they are are not drawn. Their requests come off their nodes instead.
using Residents = std::map<std::string, ResourceList>;

void add_pod(const Json& object, const Config& config, Workload& workload, Residents& residents) {
  const Pod pod = decode_pod(object);
  if (pod.finished) return;
  PodNeeds needs = decode_needs(object, pod);
  if (!needs.bad_rule.empty()) object["metadata"]["annotations"].reject(needs.bad_rule);
  if (pod.meta.controller.kind == "DaemonSet" || pod.meta.controller.kind == "Node") {
    for (const auto& [name, amount] : decode_pod_requests(object))
      residents[pod.node_name][name] += std::min(amount, kMaxMilli >> 10);
    residents[pod.node_name]["pods"] += 1000;
  } else if (gpus_in(needs.request, config.placement) > 0 || needs.request.cpu > 0 ||
             needs.request.memory > 0) {
    PodNeeds& drawn = workload.pods.emplace_back();
    drawn.request = std::move(needs.request);
    drawn.eligibility = std::move(needs.eligibility);
    drawn.is_head = needs.is_head;
  }
}

Result<> add_dump(const std::string& path, std::string_view text, const Config& config, Workload& workload,
                  Residents& residents) {
  Manifests manifests;
  if (auto added = manifests.add_file(path, text); !added) return added;
  for (const Manifests::Object& object : manifests.objects()) {
    auto added = object.read([&](const Json& json) {
      if (object.kind == "Node") workload.nodes.push_back(decode_node(json));
      if (object.kind == "Pod") add_pod(json, config, workload, residents);
    });
    if (!added) return added;
  }
  return {};
}

}  // namespace

Result<Workload> load_workload(const Strings& paths, const Config& config) {
  Workload workload;
  Residents residents;
  for (const std::string& path : paths) {
    const auto bytes = read_file(path);
    if (!bytes) return failure(bytes);
    const auto text = to_plain_text(*bytes);
    if (!text) return failure_in(file_label(path), text.error());
    if (is_trace(*text) || path.ends_with(".csv")) {
      if (const auto read = read_trace(*text, workload); !read)
        return failure_in(file_label(path), read.error());
    } else if (const auto read = add_dump(path, *text, config, workload, residents); !read) {
      return failure(read);
    }
  }
  std::set<std::string_view> names;
  for (Node& node : workload.nodes) {
    if (!names.insert(node.name).second) return fail("node {} is given twice", quote(node.name));
    for (const auto& [name, amount] : residents[node.name]) {
      node.allocatable[name] = std::max<Milli>(node.allocatable[name] - amount, 0);
    }
  }
  std::erase_if(workload.nodes, [](const Node& node) { return node.unschedulable; });
  return workload;
}

}  // namespace rayberth
