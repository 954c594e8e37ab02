#include "placement/cluster/cluster.h"

#include "placement/workload/index.h"

namespace rayberth {

ClusterEvents Cluster::put_workload(const std::string& id, Workload workload, std::optional<ParentJob> job) {
  for (const auto& [name, set] : workload.sets) {
    if (Group* group = find_in(groups_, set_key(id, name)))
      group->peak = std::min(group->peak, set.size.replicas * set.size.hosts);
  }
  const bool is_news = workloads_.put(id, std::move(workload));
  ClusterEvents events = job ? put_parent_job(id, std::move(*job)) : ClusterEvents();
  if (is_news && events.empty()) events = {WorkloadChanged{id}};
  if (is_news) gather_again(workloads_.gathered_from(*workloads_.find(id)), events);
  return events;
}

ClusterEvents Cluster::erase_workload(const std::string& id) {
  const Workload* old = workloads_.find(id);
  if (old == nullptr) return {};
  ClusterEvents events = {WorkloadChanged{id}};
  if (old->parent_id == id) {
    workloads_.erase_parent_job(id);
    events.emplace_back(ParentJobChanged{id});
  }
  const std::set<std::string>& learners = workloads_.gathered_from(*old);
  workloads_.erase_workload(id);
  gather_again(learners, events);
  return events;
}

void Cluster::gather_again(const std::set<std::string>& ids, ClusterEvents& events) {
  for (const std::string& id : ids) {
    if (workloads_.gather(id)) events.emplace_back(WorkloadChanged{id});
  }
}

ClusterEvents Cluster::events_under(const std::string& parent_id) const {
  ClusterEvents events = {ParentJobChanged{parent_id}};
  for (const std::string& id : workloads_.under(parent_id)) events.emplace_back(WorkloadChanged{id});
  return events;
}

ClusterEvents Cluster::put_parent_job(const std::string& id, ParentJob job) {
  return workloads_.put(id, std::move(job)) ? events_under(id) : ClusterEvents();
}

ClusterEvents Cluster::put_budget(const std::string& uid, Budget budget) {
  return assign(budgets_, uid, std::move(budget)) ? ClusterEvents{OutlookChanged{}} : ClusterEvents();
}

ClusterEvents Cluster::put_namespace(const std::string& name, const std::string& tenant) {
  return tenants_.put_namespace(name, tenant) ? ClusterEvents{NamespaceChanged{name}} : ClusterEvents();
}

ClusterEvents Cluster::erase(Kind kind, const std::string& key) {
  ClusterEvents events;
  if (kind == Kind::kNode) return erase_node(key);
  if (kind == Kind::kPod) return erase_pod(key);
  if (kind == Kind::kNamespace) return put_namespace(key, "");
  if (kind == Kind::kWorkload) return erase_workload(key);
  if (kind == Kind::kParentJob) {
    events = events_under(key);
    workloads_.erase_parent_job(key);
  } else if (kind == Kind::kBudget) {
    budgets_.erase(key);
    events = {OutlookChanged{}};
  } else {
    devices_.erase(kind, key);
  }
  return events;
}

void Cluster::note_synced(Kind kind) {
  if (kind == Kind::kWorkload) workloads_.note_all_workloads_seen();
  if (kind == Kind::kParentJob) workloads_.note_all_parent_jobs_seen();
}

void Cluster::visit_keys(Kind kind, std::string_view api_kind, const KeySink& take) const {
  if (is_of_devices(kind)) std::ranges::for_each(devices_.keys(kind), take);
  if (kind == Kind::kNamespace) std::ranges::for_each(tenants_.namespaces(), take);
  const auto collect = [&](const auto& objects, const auto& is_one) {
    for (const auto& [key, object] : objects) {
      if (is_one(object) && !is_stand_in(key)) take(key);
    }
  };
  const auto is_of_kind = [&](const auto& object) { return object.kind == api_kind; };
  if (kind == Kind::kNode) collect(nodes_, [](const NodeState& node) { return node.known; });
  if (kind == Kind::kPod) collect(pods_, [](const PodState&) { return true; });
  if (kind == Kind::kWorkload) collect(workloads_.all(), is_of_kind);
  if (kind == Kind::kParentJob) collect(workloads_.parent_jobs(), is_of_kind);
  if (kind == Kind::kBudget) collect(budgets_, [](const Budget&) { return true; });
}

// Allocated devices that are in no pod's request are taken by a stand-in, which is a pod in all but name.
// That of a claim which several pods share never ends. That of a claim whose pod has gone is about to, so
// that a gang keeps the room which it has evicted for until the claim is let go.
void Cluster::recount_claim(const std::string& key, Time now, ClusterEvents& events) {
  const std::string uid = std::string(kStandIn) + key;
  const auto unborne = devices_.unborne(key);
  if (!unborne || (!unborne->is_shared && pod(unborne->owner_uid) != nullptr)) return drop_pod(uid);
  PodNeeds stand_in;
  stand_in.uid = uid;
  stand_in.namespace_name = key.substr(0, key.find('/'));
  stand_in.name = "resourceclaim/" + key.substr(key.find('/') + 1);
  stand_in.node_name = unborne->node_name;
  stand_in.request = unborne->amounts;
  stand_in.scheduling.priority = INT32_MAX;
  stand_in.lifetime.is_fixture = true;
  stand_in.deleting = !unborne->is_shared;
  if (stand_in.deleting) stand_in.progress.gone_by = now;
  if (store_pod(stand_in).node->assumed.pods > 0) events.emplace_back(NodeChanged{stand_in.node_name});
  events.emplace_back(OutlookChanged{});
}

ClusterEvents Cluster::recount(Time now) {
  ClusterEvents events;
  if (!devices_.has_changes()) return events;
  const Devices::Changes changes = devices_.take_changes();
  for (const std::string& name : changes.nodes) {
    if (node(name) == nullptr) continue;
    describe(state_of(name));
    events.emplace_back(NodeChanged{name});
  }
  for (const std::string& uid : changes.pods) recount_pod(uid, events);
  for (const std::string& key : changes.claims) recount_claim(key, now, events);
  return events;
}

std::vector<const Budget*> Cluster::budgets_of(const PodState& pod) const {
  const PodTraits& traits = *pod.traits;
  std::vector<const Budget*> found;
  if (pod.readiness == Readiness::kPending) return found;
  std::optional<LabelSet> labels;
  for (const auto& [uid, budget] : budgets_) {
    if (budget.namespace_name != traits.namespace_name || !budget.selector) continue;
    if (!labels) labels = parse_pairs(traits.labels);
    if (matches(*budget.selector, "", *labels)) found.push_back(&budget);
  }
  if (found.size() == 1 && pod.readiness == Readiness::kUnready && !found[0]->keeps_unready) found.clear();
  return found;
}

}  // namespace rayberth
