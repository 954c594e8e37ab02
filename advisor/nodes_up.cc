#include "advisor/nodes_up.h"

#include <numeric>

namespace rayberth {
namespace {

// Empty where there is no such condition.
std::string condition_of(const Json& status, std::string_view type) {
  for (const Json& condition : status["conditions"].items()) {
    if (condition["type"].str() == type) return condition["status"].str();
  }
  return "";
}

// Tools that write manifests leave a `status` with only empty maps in it.
bool is_filled(const Json& status) {
  return std::ranges::any_of(status.members(), [](const Json::Member& member) {
    return !member.value.is_null() && (!member.value.is_object() || is_filled(member.value));
  });
}

std::optional<NodesUp> count_pods(const RayManifest& manifest, const std::vector<const Json*>& pods) {
  NodesUp up{.by_group = std::vector<int64_t>(manifest.groups.size())};
  bool is_live = false;
  bool has_head = false;
  for (const Json* pod : pods) {
    const Json& status = (*pod)["status"];
    const Json& labels = (*pod)["metadata"]["labels"];
    const std::string& type = labels["ray.io/node-type"].str();
    if (status["phase"].is_null() || (type != "head" && type != "worker")) continue;
    is_live = true;
    has_head |= type == "head";
    const RayGroup* group =
        type == "head" ? manifest.groups.data() : manifest.worker_group(labels["ray.io/group"].str());
    if (group != nullptr && group->is_head == (type == "head") && status["phase"].str() == "Running" &&
        condition_of(status, "Ready") != "False" && (*pod)["metadata"]["deletionTimestamp"].is_null())
      ++up.by_group[group - manifest.groups.data()];
  }
  // The dump can be of the workers alone, which are not ready without their head.
  if (!has_head && manifest.groups[0].is_head) up.by_group[0] = std::ranges::max(up.by_group) > 0 ? 1 : 0;
  return is_live ? std::optional(up) : std::nullopt;
}

// KubeRay leaves out a count of 0, and only counts ready workers since it has had these other fields.
int64_t ready_workers(const Json& status) {
  const bool counts_ready = !status["conditions"].is_null() || !status["stateTransitionTimes"].is_null();
  return std::max<int64_t>(
      status["readyWorkerReplicas"].integer(counts_ready ? 0 : status["availableWorkerReplicas"].integer()),
      0);
}

NodesUp share_out(const RayManifest& manifest, const Json& status, const std::vector<double>& worth) {
  const std::vector<RayGroup>& groups = manifest.groups;
  NodesUp up{.by_group = std::vector<int64_t>(groups.size())};
  std::vector<size_t> order(groups.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return worth[i]; });
  std::erase_if(order, [&](size_t i) { return groups[i].is_head; });
  int64_t left = ready_workers(status);
  for (const auto size : {&GroupSize::replicas, &GroupSize::max_replicas}) {
    for (const size_t i : order) {
      const int64_t taken = std::min(left, (groups[i].size.*size * groups[i].size.hosts) - up.by_group[i]);
      up.by_group[i] += taken;
      left -= taken;
    }
  }
  const auto differs = [&](size_t i) {
    return up.by_group[i] != groups[i].size.replicas * groups[i].size.hosts;
  };
  up.is_at_least = order.size() > 1 && ready_workers(status) > 0 && std::ranges::any_of(order, differs);
  const bool is_down = !is_filled(status) || status["state"].str() == "suspended" ||
                       condition_of(status, "HeadPodReady") == "False";
  if (groups[0].is_head) up.by_group[0] = is_down ? 0 : 1;
  return up;
}

}  // namespace

NodesUp count_nodes_up(const RayManifest& manifest, const Neighbours& neighbours,
                       const std::vector<double>& worth) {
  if (is_ray_kind(manifest.kind) && !manifest.groups.empty()) {
    const Json& status = (*manifest.root)["status"];
    const Json& owner = manifest.kind == "RayService" ? status["activeServiceStatus"] : status;
    const bool is_cluster = manifest.kind == "RayCluster";
    const std::string& name = is_cluster ? manifest.meta.name : owner["rayClusterName"].str();
    if (auto up = count_pods(manifest, neighbours.find("Pod", name, manifest.meta.namespace_name)))
      return *up;
    // An object from the API server has no status until KubeRay takes it up, and then no pods either.
    const bool is_stored = !(*manifest.root)["metadata"]["resourceVersion"].is_null();
    if (is_stored || is_filled(status))
      return share_out(manifest, is_cluster ? status : owner["rayClusterStatus"], worth);
  }
  NodesUp up;
  for (const RayGroup& group : manifest.groups) up.by_group.push_back(group.size.replicas * group.size.hosts);
  return up;
}

}  // namespace rayberth
