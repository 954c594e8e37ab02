#include "status/inventory.h"

#include "extender/protocol/objects.h"
#include "placement/schedule/gpu_tally.h"

namespace rayberth {
namespace {

// Holds last for moments, so a gang that waits only for one is about to start.
Config without_hold_limit(Config config) {
  config.placement.groups.holds_per_namespace = INT32_MAX;
  return config;
}

template <class Value>
Value found_in(const std::unordered_map<std::string, Value>& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? Value() : found->second;
}

}  // namespace

Inventory::Inventory(Config config, Origin origin)
    : scheduler_(without_hold_limit(std::move(config))), origin_(std::move(origin)) {}

// The engine is told no time, since it only takes note while it does not lead.
void Inventory::apply(Fact fact) {
  ++revision_;
  if (books().leading) drop_forecast();
  scheduler_.apply(std::move(fact), {});
}

void Inventory::take_notes(const Fact& fact, const Json& object) {
  if (const auto* cluster = std::get_if<WorkloadSeen>(&fact)) {
    clusters_[cluster->uid] = {object["metadata"]["namespace"].str(), cluster->needs.name,
                               cluster->needs.job};
  } else if (const auto* seen = std::get_if<PodSeen>(&fact); seen != nullptr && seen->pod.has_other_gates) {
    std::erase(gates_[seen->pod.uid] = decode_pod(object).gates, kGate);
  }
}

void Inventory::put(std::string_view kind, const Json& object) {
  if (const auto known = kind_named(kind)) {
    Fact fact = seen(kind, object, books().config);
    take_notes(fact, object);
    has_slices_ |= *known == Kind::kDeviceSlice;
    apply(std::move(fact));
  } else if (kind == "Event" && object["reason"].str() == "GroupWaiting") {
    Remark remark;
    remark.time = object["lastTimestamp"].str();
    remark.message = object["message"].str();
    Remark& last = remarks_[object["involvedObject"]["uid"].str()];
    if (remark.time >= last.time) last = std::move(remark);
    ++revision_;
  }
}

void Inventory::note_missing(const Resource& resource, const std::string& cause) {
  if (resource.group == kDevicesGroup && (!tells_room_ || (resource.kind != "ResourceSlice" && !has_slices_)))
    return;
  missing_.push_back(fmt::format("{}, so {}", cause, resource.without));
  incomplete_.insert(resource.kind);
  tells_room_ &= resource.kind != "Node" && resource.kind != "Pod";
}

void Inventory::forecast(Time now) {
  const Cluster& cluster = books().cluster;
  std::erase_if(clusters_, [&](const auto& entry) { return cluster.workload(entry.first) == nullptr; });
  const auto is_over = [&](const auto& entry) {
    const PodState* pod = cluster.pod(entry.first);
    return pod == nullptr || !pod->pending;
  };
  std::erase_if(gates_, is_over);
  std::erase_if(remarks_, is_over);
  scheduler_.forecast(now);
}

JobName Inventory::name_of(const PodState& pod) const {
  const PodTraits& traits = *pod.traits;
  // A stand-in for a claim has its kind in its name.
  if (traits.workload_id.empty())
    return {traits.namespace_name, "", pod.name.starts_with("resourceclaim/") ? pod.name : "pod/" + pod.name};
  if (const auto found = clusters_.find(traits.workload_id); found != clusters_.end())
    return {traits.namespace_name, found->second.cluster, found->second.job};
  const std::string name = value_of(parse_pairs(traits.labels), "ray.io/cluster");
  return {traits.namespace_name, name, "raycluster/" + name};
}

std::map<std::string, JobName> Inventory::clusters_of(const std::string& namespace_name,
                                                      const std::string& job) const {
  std::map<std::string, JobName> found;
  for (const auto& [uid, name] : clusters_) {
    const bool is_here =
        namespace_name.empty() || name.namespace_name.empty() || name.namespace_name == namespace_name;
    if (is_here && (name.job == job || "raycluster/" + name.cluster == job)) found.emplace(uid, name);
  }
  return found;
}

Strings Inventory::gates_of(const std::string& uid) const {
  return books().pending(uid).has_other_gates ? found_in(gates_, uid) : Strings();
}

std::string Inventory::last_word_on(const PodNeeds& pod) const {
  const std::string remark = found_in(remarks_, pod.uid).message;
  return remark.empty() ? pod.progress.refusal : remark;
}

Strings Inventory::levels() const {
  const Cluster& cluster = books().cluster;
  if (const Strings& levels = books().config.labels.topology_levels; !levels.empty()) return levels;
  std::map<std::string, int> named;
  const auto count = [&](const GroupRules& rules) {
    for (const std::string& key : {rules.required_topology, rules.preferred_topology, rules.replica_topology})
      ++named[key];
  };
  for (const auto& [uid, name] : clusters_) {
    const Workload* owner = cluster.workload(uid);
    if (owner == nullptr) continue;
    count(owner->rules);
    for (const auto& [group_name, group] : owner->sets) {
      if (group.shape) count(group.shape->group);
    }
    for (const std::string& pod : cluster.pending_pods(uid)) count(books().pending(pod).group);
  }
  named.emplace(kZoneLevel, 0);
  std::erase_if(named, [&](const auto& key) {
    return key.first.empty() || key.first == "kubernetes.io/hostname" || !any_node_has(cluster, key.first);
  });
  if (named.empty()) return {};
  return {std::ranges::max_element(named, {}, [](const auto& key) { return key.second; })->first};
}

}  // namespace rayberth
