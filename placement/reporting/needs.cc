#include "placement/reporting/needs.h"

#include "placement/reporting/gpu_tally.h"

namespace rayberth {
namespace {

std::string togetherness(const GroupRules& rules) {
  if (!rules.required_topology.empty()) return " in one " + short_key(rules.required_topology);
  return rules.replica_topology.empty() ? "" : ", each replica in one " + short_key(rules.replica_topology);
}

}  // namespace

const Strings& NeedsWriter::models_of(const PodNeeds& pod) {
  static const Strings none;
  if (cluster_->gpus_in(pod.request) == 0) return none;
  Strings resources;
  for (const Amounts::Other& other : pod.request.others) {
    if (other.amount > 0) resources.push_back(other.name);
  }
  const SharedUse claims = wished_by(pod.request);
  for (const Hardware& known : known_) {
    if (known.resources == resources && known.claims == claims && known.eligibility == pod.eligibility)
      return known.models;
  }
  std::set<std::string> models;
  for (const NodeState* node : cluster_->nodes()) {
    const auto is_there = [&](const std::string& name) { return node->allocatable.of(name) > 0; };
    if (claims && inventory_of(node->allocatable) == nullptr) continue;
    if (std::ranges::all_of(resources, is_there) && !models.contains(model_of(*node)) &&
        is_eligible(pod.eligibility, *node))
      models.insert(model_of(*node));
  }
  if (models.empty())
    models.insert(pod.eligibility.rules.gpu_models.begin(), pod.eligibility.rules.gpu_models.end());
  return known_
      .emplace_back(pod.eligibility, std::move(resources), claims, Strings(models.begin(), models.end()))
      .models;
}

Strings NeedsWriter::models_of(const Pods& pods) {
  std::set<std::string> models;
  for (const PodNeeds* pod : pods) {
    const Strings& own = models_of(*pod);
    models.insert(own.begin(), own.end());
  }
  return {models.begin(), models.end()};
}

std::string NeedsWriter::text_of(const PodNeeds& pod, size_t count) {
  const std::string times = count == 1 ? "" : fmt::format("{} × ", count);
  const std::string place = togetherness(pod.group);
  if (const int64_t gpus = cluster_->gpus_in(pod.request); gpus > 0) {
    const Strings& models = models_of(pod);
    const bool is_one = models.size() == 1 && models.front() != "unknown";
    return fmt::format("{}{} {}{}", times, gpus, is_one ? models.front() : (gpus == 1 ? "GPU" : "GPUs"),
                       place);
  }
  if (pod.request.cpu == 0) return fmt::format("{} pod{}{}", count, count == 1 ? "" : "s", place);
  return fmt::format("{}{} core{}{}", times, static_cast<double>(pod.request.cpu) / 1000,
                     pod.request.cpu == 1000 ? "" : "s", place);
}

std::string NeedsWriter::text_of(const Pods& pods) {
  constexpr size_t kMostGroups = 3;
  Strings groups;
  for (auto first = pods.begin(); first != pods.end();) {
    const PodNeeds& pod = **first;
    const auto end = std::find_if(first, pods.end(), [&](const PodNeeds* other) {
      return other->is_leader != pod.is_leader || other->group_name != pod.group_name;
    });
    if (!pod.is_leader || pods.size() == 1 || cluster_->gpus_in(pod.request) > 0)
      groups.push_back(text_of(pod, end - first));
    first = end;
  }
  if (const size_t count = groups.size(); count > kMostGroups) {
    groups.resize(kMostGroups - 1);
    groups.push_back(fmt::format("{} more groups", count - groups.size()));
  }
  const Workload* owner = cluster_->workload(pods.front()->workload_id);
  const std::string place = owner == nullptr ? "" : togetherness(owner->rules);
  return join(groups, " + ") + (groups.size() > 1 && !place.empty() ? ", all" : "") + place;
}

}  // namespace rayberth
